//! Random ids.

/// Makes an id that cannot be guessed: `prefix`, an underscore, and that many random bytes in hexadecimal.
pub fn random_id(prefix: &str, bytes: usize) -> String {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).expect("the system has a source of randomness");
    format!("{prefix}_{}", hex::encode(random))
}
