use biprime_math::Vector;
use biprime_session::Party;
use biprime_threshold::{Blinder, Partial};

use super::*;

#[test]
fn every_quorum_gives_the_plain_result_and_the_whole_key() {
    for (paillier, quorum, parties) in
        [(false, 2, 3), (false, 3, 5), (false, 4, 4), (true, 2, 2), (true, 3, 4)]
    {
        let Known { key, shares, primes, secret } = Known::new(paillier, quorum, parties);
        assert!(key.has_fit_check_values());
        let message = key.public.random_unit(&mut rng(3));
        let n = big(&key.public.modulus);
        let x = match paillier {
            true => key.public.paillier_encrypt(&message, &mut rng(4)),
            false => nat(&big(&message).modpow(&E.into(), &n)),
        };
        for members in
            (0..1usize << parties).filter(|members| members.count_ones() as usize == quorum)
        {
            let present = Vec::from_iter(
                shares.iter().rev().filter(|share| members >> share.party.index() & 1 == 1),
            );
            let partials = key.partials(&present, &x);
            assert_eq!(key.combine(&x, &partials), Some(message.clone()));
            assert_eq!(key.combine(&x, &partials[1..]), None);
            let wrong = Partial { value: &partials[0].value + 1, ..partials[0].clone() };
            assert_eq!(key.combine(&x, &[&[wrong], &partials[1..]].concat()), None);

            let private = key.recover(&present).unwrap();
            let [p, q] = [&private.p, &private.q].map(big);
            assert!(p > q && primes.contains(&p) && primes.contains(&q));
            assert_eq!(
                [&private.d_mod_p, &private.d_mod_q].map(big),
                [&p, &q].map(|prime| &secret % (prime - 1u8))
            );
            assert_eq!(big(&private.q_inverse) * &q % &p, 1u8.into());
            assert!(
                big(&private.d) < &n >> 7 && big(&private.d) % (&p - 1u8) == big(&private.d_mod_p)
            );
            assert!(key.recover(&present[1..]).is_none());
        }
    }
}

#[test]
fn a_key_of_three_primes_is_not_given_out_as_one_of_two() {
    let mut rng = rng(5);
    let primes = [3, 7, 11].map(|low| prime(low, &mut rng));
    let totient: BigUint = primes.iter().map(|prime| prime - 1u8).product();
    let secret = BigUint::from(E).modinv(&totient).unwrap();
    let dealing = dealing(&primes.iter().product(), None, Committee { parties: 2, quorum: 2 });
    let (key, shares) = dealing.split(&nat(&secret), &mut rng).unwrap();
    assert!(key.recover(&[&shares[0], &shares[1]]).is_none());
}

#[test]
fn a_wrong_share_check_value_or_secret_is_noticed() {
    for Known { key, shares, secret, .. } in Known::both() {
        assert!(!key.matches(&KeyShare { value: &shares[0].value + 1, ..shares[0].clone() }));
        assert!(!key.matches(&KeyShare { party: Party::at(3), ..shares[0].clone() }));
        for party in 0..3 {
            let mut changed = key.clone();
            changed.check_values[party] =
                key.ring().product(&key.check_values[party], &key.check_base);
            assert!(!changed.is_consistent() && !changed.has_fit_check_values());
        }
        let paillier = (key.kind != Kind::Rsa).then_some(&secret);
        let again = dealing(&big(&key.public.modulus), paillier, key.committee);
        assert!(again.split(&nat(&(&secret + 1u8)), &mut rng(1)).is_none());
    }
    // Any shares would fit the base 1.
    let key = Known::new(false, 2, 3).key;
    assert!(
        !SharedKey { check_base: 1.into(), check_values: vec![1.into(); 3], ..key }.is_consistent()
    );
}

/// A multiple of φ changes no power, so only the length shows it.
#[test]
fn a_share_that_is_too_long_or_negative_is_refused() {
    let Known { key, shares, primes, .. } = Known::new(false, 2, 3);
    let totient = (&primes[0] - 1u8) * (&primes[1] - 1u8);
    let share_of = |value: &BigUint, excess: &BigUint| {
        key.share(shares[0].party, &[Vector::repeat(&nat(value), 1)], &nat(excess))
    };
    let of_length =
        |bits: usize| big(&shares[0].value) + (&totient << (bits - totient.bits() as usize));
    assert!(share_of(&of_length(key.share_bits() - 1), &totient).is_some());
    assert!(share_of(&of_length(key.share_bits() + 1), &0u8.into()).is_none());
    assert!(share_of(&big(&shares[0].value), &(&totient << 400)).is_none());
}

/// The sizes are those of `docs/protocols/keygen.md` and `threshold-rsa.md`.
#[test]
fn masks_and_coefficients_are_as_wide_as_the_pages_say() {
    for (paillier, quorum, parties) in [(false, 2, 3), (true, 2, 3), (false, 5, 8), (false, 33, 64)]
    {
        let modulus = (BigUint::from(1u8) << 511u16) + 1u8;
        let dealing =
            dealing(&modulus, paillier.then_some(&1u8.into()), Committee { parties, quorum });
        let secret_bits = if paillier { 1024 } else { 512 };
        let mask_bound = big(&dealing.mask_bound());
        assert_eq!(mask_bound, BigUint::from(1u8) << (secret_bits + 6 + 128));

        let spread = (1..=parties).product::<BigUint>() * quorum;
        let polynomials = Vec::from_iter(
            (0..16).map(|seed| dealing.polynomial(&nat(&(&mask_bound - 1u8)), &mut rng(seed))),
        );
        for degree in 1..quorum {
            let largest = polynomials.iter().map(|one| big(&one.get(degree))).max().unwrap();
            assert_eq!(largest.bits(), ((&mask_bound * &spread) << 128u8).bits());
        }
        let last = Party::at(parties - 1);
        assert!(
            polynomials.iter().all(|one| Committee::evaluate(one, last) < dealing.value_bound())
        );
        let share_bits = secret_bits
            + 269
            + spread.bits() as usize
            + (quorum - 1) * (parties.ilog2() as usize + 1);
        assert_eq!(Committee { parties, quorum }.share_bits(secret_bits), share_bits);
    }
}

#[test]
fn an_exponent_must_be_coprime_to_the_number_of_every_party() {
    assert!(Committee { parties: 2, quorum: 2 }.suits(&3.into()));
    assert!(!Committee { parties: 3, quorum: 2 }.suits(&3.into()));
}

#[test]
fn no_secret_is_printed() {
    let Known { shares, .. } = Known::new(false, 2, 3);
    assert_eq!(format!("{:?} {:?}", shares[0].value, Blinder::default()), "<secret> <secret>");
}

#[test]
fn the_longest_share_gives_its_partial() {
    let Known { key, .. } = Known::new(false, 2, 3);
    let longest = (BigUint::from(1u8) << key.share_bits()) - 1u8;
    let share = KeyShare { party: Party::at(0), value: nat(&longest) };
    let expected = BigUint::from(3u8).modpow(&(longest * 2u8), &big(&key.public.modulus));
    assert_eq!(big(&key.partials(&[&share], &3.into())[0].value), expected);
    assert_eq!(key.public.byte_length(), 64);
}

/// With primes that are 3 modulo 4, half of all bases give a trivial root. With these others, a root
/// comes only after many squarings.
#[test]
fn any_key_is_factored_and_shares_of_another_exponent_give_none() {
    let mut rng = rng(6);
    let mut with_many_twos = || {
        let draw = || (prime(1, &mut rng) >> 64u8 << 64u8) + 1u8;
        std::iter::repeat_with(draw).find(|number| nat(number).is_prime_vartime()).unwrap()
    };
    let pairs = [[with_many_twos(), with_many_twos()], [prime(3, &mut rng), prime(11, &mut rng)]];
    for primes in pairs {
        let Known { key, shares, primes, .. } =
            Known::of(primes, false, Committee { parties: 2, quorum: 2 });
        assert!(primes.contains(&big(&key.recover(&[&shares[0], &shares[1]]).unwrap().p)));
        let shifted = Vec::from_iter(
            shares.iter().map(|share| KeyShare { value: &share.value + 16, ..share.clone() }),
        );
        assert!(key.recover(&[&shifted[0], &shifted[1]]).is_none());
    }
}
