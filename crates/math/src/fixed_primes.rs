//! Fixed primes just below powers of 2^64, for computing on shares in a field.
//!
//! Searching for one would take longer than making a key, and their shape reduces quickly.

use crate::{Nat, Ring};

/// Entry w - 1 holds the two least c for which 2^(64w) - c is prime. A test checks each.
const OFFSETS: [[u32; 2]; 68] = [
    [59, 83],
    [159, 173],
    [237, 333],
    [189, 357],
    [197, 743],
    [317, 1437],
    [203, 207],
    [569, 629],
    [789, 947],
    [305, 503],
    [245, 1139],
    [825, 1385],
    [143, 2387],
    [213, 1479],
    [167, 623],
    [105, 179],
    [89, 483],
    [927, 2769],
    [563, 2009],
    [1175, 1665],
    [1175, 1203],
    [413, 1005],
    [5309, 5489],
    [3453, 4977],
    [2273, 2439],
    [1233, 1235],
    [1115, 5915],
    [963, 1685],
    [1767, 3495],
    [1503, 3965],
    [815, 2037],
    [1557, 2543],
    [887, 2195],
    [1833, 2849],
    [99, 2579],
    [1857, 3929],
    [5, 1299],
    [3723, 4277],
    [257, 1557],
    [75, 1347],
    [149, 1059],
    [2529, 3189],
    [2693, 2933],
    [2247, 5853],
    [2499, 6663],
    [89, 323],
    [3057, 3953],
    [47, 2165],
    [2507, 2633],
    [1683, 2337],
    [1703, 2849],
    [2639, 2729],
    [1079, 5727],
    [695, 1757],
    [6063, 6093],
    [429, 1415],
    [1335, 1449],
    [3449, 3897],
    [2753, 3359],
    [4953, 13869],
    [2253, 5103],
    [3723, 5829],
    [2375, 4545],
    [2549, 8067],
    [1017, 3645],
    [2103, 3617],
    [4593, 8289],
    [9663, 12273],
];

/// The fields of the two narrowest fixed primes above `bound`, the smaller first.
///
/// # Panics
/// If `bound` has more than 4351 bits.
pub fn prime_rings_above(bound: &Nat) -> [Ring; 2] {
    let prime = |width: usize, offset: u32| {
        let mut words = vec![u64::MAX; width];
        words[0] = u64::from(offset).wrapping_neg();
        Nat::from_words(&words)
    };
    let narrowest = bound.bits().div_ceil(64).max(1);
    (narrowest..=OFFSETS.len())
        .map(|width| [prime(width, OFFSETS[width - 1][1]), prime(width, OFFSETS[width - 1][0])])
        .find(|[smaller, _]| smaller > bound)
        .expect("the table of primes is long enough")
        .map(|prime| Ring::with_primality(&prime, true))
}
