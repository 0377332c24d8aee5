//! The lists of functions, and the three symbols through which programs find them. No other is
//! exported, lest it be mixed up with that of another module in the same process.

use std::ffi::{CStr, c_void};

use cryptoki_sys::*;

use crate::entry;
use crate::foreign::{Buffer, guard, read, write};

const INTERFACE: &CStr = c"PKCS 11";

/// A list with all that both versions have.
macro_rules! function_list {
    ($list:ident { $($field:ident: $value:expr,)* } without $($absent:ident)*) => {
        function_list!(@ $list { $($field: $value,)* } $($absent)*
            C_InitToken C_InitPIN C_SetPIN C_GetOperationState C_SetOperationState C_CreateObject
            C_CopyObject C_DestroyObject C_GetObjectSize C_SetAttributeValue C_EncryptInit C_Encrypt
            C_EncryptUpdate C_EncryptFinal C_DecryptUpdate C_DecryptFinal C_DigestKey
            C_SignRecoverInit C_SignRecover C_VerifyRecoverInit C_VerifyRecover
            C_DigestEncryptUpdate C_DecryptDigestUpdate C_SignEncryptUpdate C_DecryptVerifyUpdate
            C_GenerateKey C_GenerateKeyPair C_WrapKey C_UnwrapKey C_DeriveKey C_WaitForSlotEvent
        )
    };
    (@ $list:ident { $($field:ident: $value:expr,)* } $($absent:ident)*) => {
        $list {
            C_Initialize: Some(entry::initialize),
            C_Finalize: Some(entry::finalize),
            C_GetSlotList: Some(entry::get_slot_list),
            C_GetSlotInfo: Some(entry::get_slot_info),
            C_GetTokenInfo: Some(entry::get_token_info),
            C_GetMechanismList: Some(entry::get_mechanism_list),
            C_GetMechanismInfo: Some(entry::get_mechanism_info),
            C_OpenSession: Some(entry::open_session),
            C_CloseSession: Some(entry::close_session),
            C_CloseAllSessions: Some(entry::close_all_sessions),
            C_GetSessionInfo: Some(entry::get_session_info),
            C_Login: Some(entry::login),
            C_Logout: Some(entry::logout),
            C_GetAttributeValue: Some(entry::get_attribute_value),
            C_FindObjectsInit: Some(entry::find_objects_init),
            C_FindObjects: Some(entry::find_objects),
            C_FindObjectsFinal: Some(entry::find_objects_final),
            C_DecryptInit: Some(entry::decrypt_init),
            C_Decrypt: Some(entry::decrypt),
            C_SignInit: Some(entry::sign_init),
            C_Sign: Some(entry::sign),
            C_SignUpdate: Some(entry::sign_update),
            C_SignFinal: Some(entry::sign_final),
            C_DigestInit: Some(entry::digest_init),
            C_Digest: Some(entry::digest),
            C_DigestUpdate: Some(entry::digest_update),
            C_DigestFinal: Some(entry::digest_final),
            C_VerifyInit: Some(entry::verify_init),
            C_Verify: Some(entry::verify),
            C_VerifyUpdate: Some(entry::verify_update),
            C_VerifyFinal: Some(entry::verify_final),
            C_SeedRandom: Some(entry::seed_random),
            C_GenerateRandom: Some(entry::generate_random),
            C_GetFunctionList: Some(get_function_list),
            C_GetFunctionStatus: Some(entry::not_parallel),
            C_CancelFunction: Some(entry::not_parallel),
            $($field: $value,)*
            $($absent: Some(Unsupported::FUNCTION),)*
        }
    };
}

static VERSION_2_40: CK_FUNCTION_LIST = function_list! {
    CK_FUNCTION_LIST {
        version: CK_VERSION { major: 2, minor: 40 },
        C_GetInfo: Some(entry::get_info_2_40),
    }
    without
};

static VERSION_3_0: CK_FUNCTION_LIST_3_0 = function_list! {
    CK_FUNCTION_LIST_3_0 {
        version: CK_VERSION { major: 3, minor: 0 },
        C_GetInfo: Some(entry::get_info_3_0),
        C_GetInterfaceList: Some(get_interface_list),
        C_GetInterface: Some(get_interface),
        C_LoginUser: Some(entry::login_user),
        C_SessionCancel: Some(entry::session_cancel),
    }
    without
        C_MessageEncryptInit C_EncryptMessage C_EncryptMessageBegin C_EncryptMessageNext
        C_MessageEncryptFinal C_MessageDecryptInit C_DecryptMessage C_DecryptMessageBegin
        C_DecryptMessageNext C_MessageDecryptFinal C_MessageSignInit C_SignMessage
        C_SignMessageBegin C_SignMessageNext C_MessageSignFinal C_MessageVerifyInit C_VerifyMessage
        C_VerifyMessageBegin C_VerifyMessageNext C_MessageVerifyFinal
};

struct Interfaces([CK_INTERFACE; 2]);

// SAFETY: the pointers lead to statics that are never written.
unsafe impl Sync for Interfaces {}

static INTERFACES: Interfaces = Interfaces([
    interface((&raw const VERSION_3_0).cast()),
    interface((&raw const VERSION_2_40).cast()),
]);

const fn interface(list: *const c_void) -> CK_INTERFACE {
    CK_INTERFACE {
        pInterfaceName: INTERFACE.as_ptr().cast_mut().cast(),
        pFunctionList: list.cast_mut(),
        flags: 0,
    }
}

/// Defines each function twice: for the lists, and under the standard's name.
macro_rules! exported {
    ($($symbol:ident = fn $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        unsafe extern "C" fn $name($($argument: $type),*) -> CK_RV {
            // SAFETY: the standard makes the caller answer for every pointer that it passes.
            guard(|| unsafe { $body })
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol($($argument: $type),*) -> CK_RV {
            // SAFETY: as above.
            unsafe { $name($($argument),*) }
        }
    )*};
}

exported! {
    C_GetFunctionList = fn get_function_list(target: *mut *mut CK_FUNCTION_LIST) {
        write(target, (&raw const VERSION_2_40).cast_mut())
    }

    C_GetInterfaceList = fn get_interface_list(target: *mut CK_INTERFACE, count: *mut CK_ULONG) {
        Buffer::new(target, count)?.give(&INTERFACES.0)
    }

    C_GetInterface = fn get_interface(
        name: *mut u8, version: *mut CK_VERSION, target: *mut *mut CK_INTERFACE, flags: CK_FLAGS
    ) {
        let is_known = (name.is_null() || CStr::from_ptr(name.cast()) == INTERFACE) && flags == 0;
        let found = match read(version).map(|version| (version.major, version.minor)) {
            Ok((3, 0)) | Err(_) if is_known => &INTERFACES.0[0],
            Ok((2, 40)) if is_known => &INTERFACES.0[1],
            _ => return Err(CKR_ARGUMENTS_BAD),
        };
        write(target, std::ptr::from_ref(found).cast_mut())
    }
}

/// A function of any signature that only says that it is not supported.
trait Unsupported {
    const FUNCTION: Self;
}

macro_rules! unsupported {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest),*> Unsupported for unsafe extern "C" fn($first, $($rest),*) -> CK_RV {
            const FUNCTION: Self = {
                extern "C" fn refuse<$first, $($rest),*>(_: $first, $(_: $rest),*) -> CK_RV {
                    CKR_FUNCTION_NOT_SUPPORTED
                }
                refuse
            };
        }
        unsupported!($($rest)*);
    };
}

unsupported!(A B C D E F G H I);
