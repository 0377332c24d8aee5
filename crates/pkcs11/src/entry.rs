//! The functions of section 5. Each only translates pointers.

use std::ffi::c_void;
use std::sync::Arc;

use cryptoki_sys::*;

use crate::foreign::{Buffer, PendingOutput, fill_randomly, guard, mechanism, read, slice, write};
use crate::module::Module;
use crate::session::Session;
use crate::state::state;
use crate::{Result, lock, own_version, padded};

type Handle = CK_SESSION_HANDLE;

/// Defines C functions whose bodies give a `Result`, and may follow their pointers.
macro_rules! entry_points {
    ($(fn $name:ident($($argument:tt: $type:ty),*) $body:block)*) => {$(
        pub unsafe extern "C" fn $name($($argument: $type),*) -> CK_RV {
            #[allow(unused_unsafe, reason = "not every function has a pointer")]
            // SAFETY: the standard makes the caller answer for every pointer that it passes.
            guard(|| unsafe { $body })
        }
    )*};
}

entry_points! {
    fn initialize(arguments: *mut c_void) {
        if let Ok(given) = read(arguments.cast::<CK_C_INITIALIZE_ARGS>()) {
            check_arguments(&given)?;
        }
        let mut state = lock(state());
        if state.is_some() {
            return Err(CKR_CRYPTOKI_ALREADY_INITIALIZED);
        }
        *state = Some(Arc::new(Module::load()));
        Ok(())
    }

    fn finalize(reserved: *mut c_void) {
        reserved.is_null().then_some(()).ok_or(CKR_ARGUMENTS_BAD)?;
        lock(state()).take().map(drop).ok_or(CKR_CRYPTOKI_NOT_INITIALIZED)
    }

    fn get_info_2_40(target: *mut CK_INFO) {
        write(target, info(CK_VERSION { major: 2, minor: 40 })?)
    }

    fn get_info_3_0(target: *mut CK_INFO) {
        write(target, info(CK_VERSION { major: 3, minor: 0 })?)
    }

    fn get_slot_list(with_token: CK_BBOOL, slots: *mut CK_SLOT_ID, count: *mut CK_ULONG) {
        let all = module()?.slots(with_token != CK_FALSE);
        Buffer::new(slots, count)?.give(&all)
    }

    fn get_slot_info(slot: CK_SLOT_ID, target: *mut CK_SLOT_INFO) {
        write(target, module()?.slot_info(slot)?)
    }

    fn get_token_info(slot: CK_SLOT_ID, target: *mut CK_TOKEN_INFO) {
        write(target, module()?.token_info(slot)?)
    }

    fn get_mechanism_list(slot: CK_SLOT_ID, kinds: *mut CK_ULONG, count: *mut CK_ULONG) {
        let all = module()?.mechanisms(slot)?;
        Buffer::new(kinds, count)?.give(&all)
    }

    fn get_mechanism_info(slot: CK_SLOT_ID, kind: CK_ULONG, target: *mut CK_MECHANISM_INFO) {
        write(target, module()?.mechanism_info(slot, kind)?)
    }

    fn open_session(
        slot: CK_SLOT_ID, flags: CK_FLAGS, _: *mut c_void, _: CK_NOTIFY, target: *mut Handle
    ) {
        let module = module()?;
        write(target, CK_INVALID_HANDLE)?;
        write(target, module.open_session(slot, flags)?)
    }

    fn close_session(handle: Handle) {
        module()?.close_session(handle)
    }

    fn close_all_sessions(slot: CK_SLOT_ID) {
        module()?.close_all_sessions(slot)
    }

    fn get_session_info(handle: Handle, target: *mut CK_SESSION_INFO) {
        write(target, module()?.session_info(handle)?)
    }

    fn session_cancel(handle: Handle, flags: CK_FLAGS) {
        in_session(handle, |session| {
            session.cancel(flags);
            Ok(())
        })
    }

    fn login(handle: Handle, user: CK_USER_TYPE, pin: *mut u8, length: CK_ULONG) {
        in_session(handle, |session| match user {
            CKU_USER => session.token.log_in(slice(pin, length)?),
            CKU_CONTEXT_SPECIFIC => Err(CKR_OPERATION_NOT_INITIALIZED),
            _ => Err(CKR_USER_TYPE_INVALID),
        })
    }

    fn login_user(
        handle: Handle, user: CK_USER_TYPE, pin: *mut u8, length: CK_ULONG, _: *mut u8, _: CK_ULONG
    ) {
        Err(login(handle, user, pin, length))
    }

    fn logout(handle: Handle) {
        in_session(handle, |session| session.token.log_out())
    }

    // Every attribute is answered, whatever becomes of the others.
    fn get_attribute_value(
        handle: Handle, object: CK_OBJECT_HANDLE, template: *mut CK_ATTRIBUTE, count: CK_ULONG
    ) {
        in_session(handle, |session| {
            let object = session.token.object(object).ok_or(CKR_OBJECT_HANDLE_INVALID)?;
            let mut outcome = Ok(());
            for at in 0..slice(template, count)?.len() {
                let attribute = template.add(at);
                let length = &raw mut (*attribute).ulValueLen;
                let buffer = Buffer::new((*attribute).pValue.cast::<u8>(), length)?;
                if let Err(code) = object.get((*attribute).type_).and_then(|v| buffer.give(v)) {
                    write(length, CK_UNAVAILABLE_INFORMATION)?;
                    outcome = outcome.and(Err(code));
                }
            }
            outcome
        })
    }

    fn find_objects_init(handle: Handle, template: *mut CK_ATTRIBUTE, count: CK_ULONG) {
        in_session(handle, |session| {
            let mut wanted = Vec::new();
            for one in slice(template, count)? {
                wanted.push((one.type_, slice(one.pValue.cast::<u8>(), one.ulValueLen)?));
            }
            session.begin_search(&wanted)
        })
    }

    fn find_objects(handle: Handle, found: *mut CK_ULONG, most: CK_ULONG, count: *mut CK_ULONG) {
        in_session(handle, |session| {
            (!found.is_null()).then_some(()).ok_or(CKR_ARGUMENTS_BAD)?;
            write(count, most)?;
            Buffer::new(found, count)?.give(&session.next_found(most as usize)?)
        })
    }

    fn find_objects_final(handle: Handle) {
        in_session(handle, Session::end_search)
    }

    fn sign_init(handle: Handle, given: *mut CK_MECHANISM, key: CK_OBJECT_HANDLE) {
        if given.is_null() {
            return Err(session_cancel(handle, CKF_SIGN));
        }
        in_session(handle, |session| session.begin_signing(&mechanism(given)?, key))
    }

    fn sign(handle: Handle, data: *mut u8, length: CK_ULONG, out: *mut u8, room: *mut CK_ULONG) {
        operate(handle, CKF_SIGN, |session| {
            session.sign(slice(data, length)?, Buffer::new(out, room)?)
        })
    }

    fn sign_update(handle: Handle, part: *mut u8, length: CK_ULONG) {
        operate(handle, CKF_SIGN, |session| session.sign_part(slice(part, length)?).map(|()| None))
    }

    fn sign_final(handle: Handle, out: *mut u8, room: *mut CK_ULONG) {
        operate(handle, CKF_SIGN, |session| session.end_signing(Buffer::new(out, room)?))
    }

    fn decrypt_init(handle: Handle, given: *mut CK_MECHANISM, key: CK_OBJECT_HANDLE) {
        if given.is_null() {
            return Err(session_cancel(handle, CKF_DECRYPT));
        }
        in_session(handle, |session| session.begin_decrypting(&mechanism(given)?, key))
    }

    fn decrypt(handle: Handle, data: *mut u8, length: CK_ULONG, out: *mut u8, room: *mut CK_ULONG) {
        operate(handle, CKF_DECRYPT, |session| {
            session.decrypt(slice(data, length)?, Buffer::new(out, room)?)
        })
    }

    fn digest_init(handle: Handle, given: *mut CK_MECHANISM) {
        if given.is_null() {
            return Err(session_cancel(handle, CKF_DIGEST));
        }
        in_session(handle, |session| session.digesting.begin(mechanism(given)?.digest()?))
    }

    fn digest(handle: Handle, data: *mut u8, length: CK_ULONG, out: *mut u8, room: *mut CK_ULONG) {
        operate(handle, CKF_DIGEST, |session| {
            session.digesting.end(slice(data, length)?, Buffer::new(out, room)?)
        })
    }

    fn digest_update(handle: Handle, part: *mut u8, length: CK_ULONG) {
        operate(handle, CKF_DIGEST, |session| {
            session.digesting.update(slice(part, length)?).map(|()| None)
        })
    }

    fn digest_final(handle: Handle, out: *mut u8, room: *mut CK_ULONG) {
        operate(handle, CKF_DIGEST, |session| session.digesting.end(&[], Buffer::new(out, room)?))
    }

    fn verify_init(handle: Handle, given: *mut CK_MECHANISM, key: CK_OBJECT_HANDLE) {
        if given.is_null() {
            return Err(session_cancel(handle, CKF_VERIFY));
        }
        in_session(handle, |session| session.begin_verifying(&mechanism(given)?, key))
    }

    fn verify(handle: Handle, data: *mut u8, length: CK_ULONG, signature: *mut u8, size: CK_ULONG) {
        operate(handle, CKF_VERIFY, |session| {
            session.end_verifying(slice(data, length)?, slice(signature, size)?)
        })
    }

    fn verify_update(handle: Handle, part: *mut u8, length: CK_ULONG) {
        operate(handle, CKF_VERIFY, |session| {
            session.verifying.update(slice(part, length)?).map(|()| None)
        })
    }

    fn verify_final(handle: Handle, signature: *mut u8, size: CK_ULONG) {
        operate(handle, CKF_VERIFY, |session| session.end_verifying(&[], slice(signature, size)?))
    }

    fn seed_random(handle: Handle, _: *mut u8, _: CK_ULONG) {
        in_session(handle, |_| Err(CKR_RANDOM_SEED_NOT_SUPPORTED))
    }

    fn generate_random(handle: Handle, out: *mut u8, length: CK_ULONG) {
        in_session(handle, |_| fill_randomly(out, length))
    }

    fn not_parallel(_: Handle) {
        Err(CKR_FUNCTION_NOT_PARALLEL)
    }
}

/// The module locks with the system's own primitives.
///
/// GnuTLS always sets `CKF_LIBRARY_CANT_CREATE_OS_THREADS`, though threads do it no harm. To refuse
/// that flag, as the standard would have it, shuts out every program that uses GnuTLS.
fn check_arguments(given: &CK_C_INITIALIZE_ARGS) -> Result<()> {
    let has = [
        { given.CreateMutex }.is_some(),
        { given.DestroyMutex }.is_some(),
        { given.LockMutex }.is_some(),
        { given.UnlockMutex }.is_some(),
    ];
    Err(match has {
        _ if !given.pReserved.is_null() || has != [has[0]; 4] => CKR_ARGUMENTS_BAD,
        [true, ..] if given.flags & CKF_OS_LOCKING_OK == 0 => CKR_CANT_LOCK,
        _ => return Ok(()),
    })
}

fn module() -> Result<Arc<Module>> {
    lock(state()).clone().ok_or(CKR_CRYPTOKI_NOT_INITIALIZED)
}

fn info(version: CK_VERSION) -> Result<CK_INFO> {
    module().map(|_| CK_INFO {
        cryptokiVersion: version,
        manufacturerID: padded("biprime"),
        flags: 0,
        libraryDescription: padded("RSA keys that nobody holds"),
        libraryVersion: own_version(),
    })
}

fn in_session(handle: Handle, work: impl FnOnce(&mut Session) -> Result<()>) -> Result<()> {
    let session = module()?.session(handle)?;
    work(&mut lock(&session))
}

/// A step of an `operation`, which any error but a short buffer ends.
fn operate(
    handle: Handle,
    operation: CK_FLAGS,
    work: impl FnOnce(&mut Session) -> Result<PendingOutput>,
) -> Result<()> {
    in_session(handle, |session| {
        let outcome = work(session).map(|output| {
            if let Some((buffer, result)) = output {
                buffer.fill(&result);
            }
        });
        if outcome.is_err_and(|code| code != CKR_BUFFER_TOO_SMALL) {
            session.cancel(operation);
        }
        outcome
    })
}
