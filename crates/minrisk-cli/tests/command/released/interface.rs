//! The command's flags and JSON keys.

use std::collections::BTreeSet;

use serde_json::Value;

use super::assert_listed;
use crate::support::*;

#[test]
fn the_flags_are_those_released() {
    let folder = Folder::new();
    let (help, mut found) = (folder.run("-h").out, BTreeSet::new());
    let commands = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    for command in commands.filter_map(|line| line.split_whitespace().next()).filter(|&name| name != "help").chain([""])
    {
        let help = folder.run(&format!("{command} -h")).out;
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let starts = help.lines().filter(|line| {
            line.starts_with("Usage:") || line.trim_start().starts_with("--") || line.starts_with("  -")
        });
        let flags = starts
            .filter(|line| !line.starts_with("       "))
            .map(|line| line.trim().split("  ").next().unwrap().to_owned());
        let all = words(&help);
        let values =
            all.split("[possible values: ").skip(1).flat_map(|list| list.split(']').next().unwrap().split(", "));
        let lines = flags.chain(values.map(|value| format!("takes {value}")));
        found.extend(lines.map(|line| words(&format!("minrisk {command} | {line}"))));
    }
    assert_listed("flags.txt", found);
}

/// The way to each value, and its type. A key that is null at times is seen with its value at others.
fn keys(value: &Value, place: &str, found: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(fields) => {
            return fields.iter().for_each(|(key, value)| keys(value, &format!("{place}.{key}"), found));
        }
        Value::Array(values) => return values.iter().for_each(|value| keys(value, &format!("{place}[]"), found)),
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "text",
    };
    found.insert(format!("{place}: {kind}"));
}

#[test]
fn the_json_keys_are_those_released() {
    let (folder, mut found) = (Folder::new(), BTreeSet::new());
    folder.write("noise.csv", folder.run("simulate noise-columns --rows 200").out);
    folder.write("parted.csv", lines("x,y", 40, |i| format!("{i}.5,{}", ["low", "high"][i / 20])));
    for (data, flags) in [
        ("penguins", "--target body_mass_g --model least-squares --features plain"),
        ("penguins", "--target sex --model ridge --features plain --loss log"),
        ("noise", "--target y --model lda --features plain"),
        ("parted", "--target y --model logistic --penalty 0"),
    ] {
        keys(
            &folder.json(&format!("fit {data}.csv {flags} --test {data}.csv -o {data}.minrisk")),
            "fit | ",
            &mut found,
        );
        keys(&folder.json(&format!("drift {data}.minrisk {data}.csv")), "drift | ", &mut found);
        keys(&folder.json(&format!("inspect {data}.minrisk")), "inspect | ", &mut found);
        keys(
            &folder.json(&format!("evaluate {data}.minrisk {data}.csv --against {data}.minrisk --by 1")),
            "evaluate | ",
            &mut found,
        );
    }
    assert_listed("json.txt", found);
}
