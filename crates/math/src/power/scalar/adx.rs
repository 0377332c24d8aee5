//! The loops of a Montgomery product with `mulx`, and the two carry chains of `adcx` and `adox`.
//!
//! A strip multiplies a held block of eight words by a stream of words. The eight unfinished words
//! of the sum, the window, stay in r8 to r15. Throughout, rcx points to the held block, rsi to the
//! stream and rdi to the sum; rax, rbx and rdx are scratch. The compiler reserves rbx, so it is
//! saved on the stack. Only lengths decide a branch or an address.

#![allow(unsafe_code)]

use std::arch::asm;

use super::{BLOCK, Loops};

/// The only way to the functions below, so they run only where their instructions exist.
pub fn loops() -> Option<Loops> {
    let is_there = is_x86_feature_detected!("adx") && is_x86_feature_detected!("bmi2");
    is_there.then_some(Loops { multiply, square, cancel })
}

/// Adds the word at rdi, and rdx times one held word for each register named, to those registers
/// of the window. The lowest word of the sum leaves in rbx, and the others move down.
macro_rules! step {
    ($($word:literal)*) => {
        concat!(
            "xor eax, eax\n",
            "mov rbx, [rdi]\n",
            step!(@ 0, "rbx" $($word)*),
        )
    };
    (@ $offset:expr, $below:literal $word:literal $($rest:literal)*) => {
        concat!(
            "adox ", $below, ", ", $word, "\n",
            "mulx ", $word, ", rax, [rcx + ", $offset, "]\n",
            "adcx ", $below, ", rax\n",
            step!(@ concat!($offset, " + 8"), $word $($rest)*),
        )
    };
    (@ $offset:expr, $top:literal) => {
        concat!("mov eax, 0\n", "adox ", $top, ", rax\n", "adcx ", $top, ", rax\n")
    };
}

/// A [`step`] for the next word of the stream, which finishes the next word of the sum.
macro_rules! stream_step {
    ($($word:literal)*) => {
        concat!(
            "mov rdx, [rsi]\n",
            step!($($word)*),
            "mov [rdi], rbx\n",
            "add rsi, 8\n",
            "add rdi, 8\n",
        )
    };
}

/// Runs `$start` on an empty window, steps through the rest of the stream up to `$end`, and runs
/// `$finish`. Meanwhile the top of the stack holds `$end`, and above it what came in rdx.
macro_rules! strip {
    (start: [$($start:expr),*], end: $end:expr, finish: [$($finish:expr),*], $($operands:tt)*) => {
        asm!(
            "push rbx",
            "push rdx",
            "push rax",
            ".irp word, r8, r9, r10, r11, r12, r13, r14, r15",
            "xor \\word, \\word",
            ".endr",
            $($start,)*
            "jmp 3f",
            ".p2align 5",
            "2:",
            stream_step!("r8" "r9" "r10" "r11" "r12" "r13" "r14" "r15"),
            "3:",
            "cmp rsi, [rsp]",
            "jne 2b",
            $($finish,)*
            "add rsp, 16",
            "pop rbx",
            inout("rax") $end => _,
            out("r8") _, out("r9") _, out("r10") _, out("r11") _,
            out("r12") _, out("r13") _, out("r14") _, out("r15") _,
            $($operands)*
        )
    };
}

/// Applies `$instruction` to the block at rdi and the window, word by word.
macro_rules! flush {
    ($instruction:literal) => {
        concat!(
            ".irp word, 8, 9, 10, 11, 12, 13, 14, 15\n",
            $instruction,
            " [rdi + 8 * \\word - 64], r\\word\n",
            ".endr",
        )
    };
}

fn expect_shape(wide: &[u64], number: &[u64]) {
    assert!(!number.is_empty() && number.len().is_multiple_of(BLOCK));
    assert!(wide.len() == 2 * number.len());
}

fn multiply(wide: &mut [u64], left: &[u64], right: &[u64]) {
    expect_shape(wide, left);
    wide[..left.len()].fill(0);
    for (index, held) in right.as_chunks::<BLOCK>().0.iter().enumerate() {
        let sum = &mut wide[BLOCK * index..][..left.len() + BLOCK];
        // SAFETY: the strip reads `held` and `left`, and changes a word of `sum` for each of
        // `left` and then a block. The stack and rbx are restored. For the instructions, `loops`.
        unsafe {
            strip!(
                start: [],
                end: left.as_ptr_range().end,
                finish: [flush!("mov")],
                in("rcx") held.as_ptr(),
                inout("rsi") left.as_ptr() => _,
                inout("rdi") sum.as_mut_ptr() => _,
                out("rdx") _,
            );
        }
    }
}

/// Each word is multiplied only by those below it, and the sum is doubled.
fn square(wide: &mut [u64], value: &[u64]) {
    expect_shape(wide, value);
    wide[..value.len()].fill(0);
    for start in (0..value.len()).step_by(BLOCK) {
        let stream = &value[start..];
        let sum = &mut wide[2 * start..][..stream.len() + BLOCK];
        // SAFETY: as in `multiply`; `stream` has at least the one block that the start takes.
        unsafe {
            strip!(
                start: [
                    stream_step!("r8"),
                    stream_step!("r8" "r9"),
                    stream_step!("r8" "r9" "r10"),
                    stream_step!("r8" "r9" "r10" "r11"),
                    stream_step!("r8" "r9" "r10" "r11" "r12"),
                    stream_step!("r8" "r9" "r10" "r11" "r12" "r13"),
                    stream_step!("r8" "r9" "r10" "r11" "r12" "r13" "r14")
                ],
                end: stream.as_ptr_range().end,
                finish: [flush!("mov")],
                in("rcx") stream.as_ptr(),
                inout("rsi") stream.as_ptr().add(1) => _,
                inout("rdi") sum.as_mut_ptr().add(1) => _,
                out("rdx") _,
            );
        }
    }
    // SAFETY: each round reads four words of `value` and changes eight of `wide`, which fits the
    // shape. For the instructions, `loops`.
    unsafe {
        asm!(
            "xor eax, eax",
            "2:",
            ".irp word, 0, 1, 2, 3",
            "mov rdx, [rsi + 8 * \\word]",
            "mulx rdx, rax, rdx",
            "mov r8, [rdi + 16 * \\word]",
            "mov r9, [rdi + 16 * \\word + 8]",
            "adcx r8, r8",
            "adcx r9, r9",
            "adox r8, rax",
            "adox r9, rdx",
            "mov [rdi + 16 * \\word], r8",
            "mov [rdi + 16 * \\word + 8], r9",
            ".endr",
            // These leave both carries alone.
            "lea rsi, [rsi + 32]",
            "lea rdi, [rdi + 64]",
            "lea rcx, [rcx - 1]",
            "jrcxz 3f",
            "jmp 2b",
            "3:",
            inout("rcx") value.len() / 4 => _,
            inout("rsi") value.as_ptr() => _,
            inout("rdi") wide.as_mut_ptr() => _,
            out("rax") _, out("rdx") _, out("r8") _, out("r9") _,
            options(nostack),
        );
    }
}

/// Each strip finds a block of the quotient, in place of the words it cancels, and then holds it.
fn cancel(wide: &mut [u64], modulus: &[u64], negated_inverse: u64) -> bool {
    expect_shape(wide, modulus);
    let mut inverse_and_carry = [negated_inverse, 0];
    for start in (0..modulus.len()).step_by(BLOCK) {
        let sum = &mut wide[start..][..modulus.len() + BLOCK];
        // SAFETY: as in `multiply`; `modulus` has at least the one block that the start takes, and
        // rdx points to two words.
        unsafe {
            strip!(
                start: [
                    "4:",
                    "mov rax, [rsp + 8]",
                    "mov rdx, [rdi]",
                    "add rdx, r8",
                    "imul rdx, [rax]",
                    step!("r8" "r9" "r10" "r11" "r12" "r13" "r14" "r15"),
                    "mov [rdi], rdx",
                    "add rdi, 8",
                    "add rsi, 8",
                    "lea rax, [rcx + 64]",
                    "cmp rsi, rax",
                    "jne 4b",
                    "lea rcx, [rdi - 64]"
                ],
                end: modulus.as_ptr_range().end,
                finish: [
                    "mov rdx, [rsp + 8]",
                    "mov rax, [rdx + 8]",
                    "neg rax",
                    flush!("adc"),
                    "setc byte ptr [rdx + 8]"
                ],
                inout("rcx") modulus.as_ptr() => _,
                inout("rsi") modulus.as_ptr() => _,
                inout("rdi") sum.as_mut_ptr() => _,
                inout("rdx") inverse_and_carry.as_mut_ptr() => _,
            );
        }
    }
    inverse_and_carry[1] == 1
}
