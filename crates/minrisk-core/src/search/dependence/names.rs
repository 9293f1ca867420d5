//! What the name of a column says of it.

/// Those whom many rows may describe.
const ENTITIES: [&str; 18] = [
    "account",
    "animal",
    "client",
    "customer",
    "device",
    "household",
    "individual",
    "machine",
    "participant",
    "patient",
    "person",
    "player",
    "site",
    "speaker",
    "specimen",
    "student",
    "subject",
    "user",
];
const IDENTIFIERS: [&str; 2] = ["id", "uuid"];
/// These identify only after the word for an entity, as in `patient_no`.
const LABELS: [&str; 6] = ["code", "name", "no", "nr", "num", "number"];
const BIRTHS: [&str; 6] = ["birth", "birthdate", "birthday", "born", "built", "dob"];

/// The words of `customer_id`, `Customer ID` or `customerId`, in lower case.
///
/// ```
/// assert_eq!(minrisk_core::search::words("customerId"), ["customer", "id"]);
/// ```
pub fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let runs =
        letters.chunk_by(|a, b| a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase()));
    runs.filter(|run| run[0].is_alphabetic()).map(|run| run.iter().collect::<String>().to_lowercase()).collect()
}

/// Whether a column of this name says whom a row describes.
///
/// ```
/// use minrisk_core::search::names_an_entity;
///
/// assert!(names_an_entity("Patient No.") && !names_an_entity("patient_age"));
/// ```
pub fn names_an_entity(name: &str) -> bool {
    let words = words(name);
    let is = |word: &String, list: &[&str]| list.contains(&word.as_str());
    match &words[..] {
        [.., last] if is(last, &IDENTIFIERS) => true,
        [only] => is(only, &ENTITIES),
        [.., entity, label] => is(entity, &ENTITIES) && is(label, &LABELS),
        [] => false,
    }
}

/// Whether a date of this name gives an age, and not the time of its row.
pub fn names_a_birth(name: &str) -> bool {
    words(name).iter().any(|word| BIRTHS.contains(&word.as_str()))
}
