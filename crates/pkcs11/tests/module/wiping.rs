//! What the module hands back to the C library, seen by taking the place of glibc's `free`.

use std::cell::Cell;
use std::ffi::c_void;
use std::hint::black_box;

use cryptoki_sys::*;

use crate::world::World;
use crate::{PRIVATE_KEY, open, with};

/// The module keeps an OAEP label in a plain vector, as a library would keep a secret.
static LABEL: [u8; 50_000] = [0xa5; 50_000];

/// How many blocks of the label's size have been freed.
#[derive(Clone, Copy, Default, Debug)]
struct Freed {
    readable: usize,
    wiped: usize,
}

thread_local! {
    static WATCH: Cell<Option<Freed>> = const { Cell::new(None) };
}

unsafe extern "C" {
    fn __libc_free(block: *mut c_void);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(block: *mut c_void) {
    if let Some(mut freed) = WATCH.get()
        && unsafe { libc::malloc_usable_size(block) } >= LABEL.len()
    {
        let bytes = unsafe { std::slice::from_raw_parts(block.cast::<u8>(), LABEL.len()) };
        freed.readable += usize::from(bytes == LABEL);
        freed.wiped += usize::from(bytes.iter().all(|&byte| byte == 0));
        WATCH.set(Some(freed));
    }
    unsafe { __libc_free(block) }
}

fn freed_by(work: impl FnOnce()) -> Freed {
    WATCH.set(Some(Freed::default()));
    work();
    WATCH.take().unwrap()
}

pub fn freed_memory_is_wiped(world: &World) {
    let control = freed_by(|| drop(black_box(LABEL.to_vec())));
    assert_eq!(control.readable, 1, "this program's own allocator does not wipe");

    let parameters = CK_RSA_PKCS_OAEP_PARAMS {
        hashAlg: CKM_SHA256,
        mgf: CKG_MGF1_SHA256,
        source: CKZ_DATA_SPECIFIED,
        pSourceData: LABEL.as_ptr().cast_mut().cast(),
        ulSourceDataLen: LABEL.len() as CK_ULONG,
    };
    let mut mechanism = with(CKM_RSA_PKCS_OAEP, &parameters);
    let session = open(world, 1);
    let freed = freed_by(|| {
        assert_eq!(call!(world, C_DecryptInit(session, &mut mechanism, PRIVATE_KEY)), CKR_OK);
        assert_eq!(call!(world, C_CloseSession(session)), CKR_OK);
    });
    assert!(freed.readable == 0 && freed.wiped > 0, "{freed:?}");
}
