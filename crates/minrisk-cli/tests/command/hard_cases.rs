//! Small inputs on which cross-validation, input and saved models are easy to get wrong.

use crate::support::*;

const LEAST_SQUARES: &str = "fit data.csv --target y --task regression --model least-squares --features plain -o m";

#[test]
fn a_class_missing_from_a_fold_leaves_the_log_loss_defined() {
    let folder = Folder::new();
    folder.write("data.csv", lines("x,y", 9, |x| format!("{x},{}", x / 4)));
    let found = folder.json("fit data.csv --target y --loss log");
    assert!(number(&found["risk"]["estimate"]) > 0.0 && number(&found["risk"]["high"]) > 0.0);
    assert_says(&found["warnings"].to_string(), &[r#"\"2\""#]);
    assert_eq!(folder.run("predict data.minrisk data.csv --proba").header(), "prediction,p_0,p_1,p_2");
}

#[test]
fn tiny_tables_are_scored_or_refused() {
    let folder = Folder::new();
    folder.write("data.csv", lines("x,y", 9, |x| format!("{x},{x}")));
    let found = folder.json("fit data.csv --target y");
    assert!(number(&found["risk"]["low"]) < 1e-20 && number(&found["risk"]["high"]) < 1.0, "{found}");
    folder.write("data.csv", "x,y\n0,0\n1,1\n");
    folder.refuses("fit data.csv --target y --task regression", &["data.csv", "at least 4 rows", "there are 2"]);
}

#[test]
fn columns_are_matched_by_name() {
    let folder = Folder::new();
    folder.write("data.csv", "a,b,y\n0,0,0\n1,0,1\n0,1,10\n1,1,11\n");
    folder.run(LEAST_SQUARES);
    let answers = folder.pipe("b,note,a\n0,p,0\n0,q,1\n1,r,0\n1,s,1\n", "predict m -");
    assert_close(&answers.numbers("prediction"), &[0.0, 1.0, 10.0, 11.0], 1e-12);
}

#[test]
fn an_unseen_category_is_the_average_one() {
    let folder = Folder::new();
    folder.write("data.csv", "c,y\nu,1\nu,1\nv,5\nv,5\n");
    folder.run(LEAST_SQUARES);
    assert_close(&folder.pipe("c\nv\n", "predict m -").numbers("prediction"), &[5.0], 1e-12);
    let unseen = folder.pipe("c\nw\n", "predict m -");
    assert_close(&unseen.numbers("prediction"), &[3.0], 1e-12);
    assert_says(&unseen.err, &["line 2", "'c'", "'w'"]);
}

#[test]
fn a_damaged_or_newer_model_file_is_refused() {
    let folder = Folder::new();
    folder.write("data.csv", lines("x,y", 8, |x| format!("{x},{}", 2 * x)));
    folder.run(LEAST_SQUARES);
    assert_close(&folder.pipe("x\n21\n", "predict m -").numbers("prediction"), &[42.0], 1e-12);
    let whole = folder.read("m");
    let changed = |at: usize, bit: u8| [&whole[..at], &[whole[at] ^ bit], &whole[at + 1..]].concat();
    // The format's version follows the eight bytes of the magic number.
    let cases = [
        (changed(whole.len() / 2, 1), "damaged"),
        (whole[..whole.len() - 9].into(), "damaged"),
        (changed(8, 64), "newer"),
    ];
    for (bytes, cause) in cases {
        folder.write("bad.minrisk", bytes);
        folder.refuses("predict bad.minrisk data.csv", &["bad.minrisk", cause]);
    }
}

#[test]
fn a_ragged_row_is_named_and_a_quoted_line_break_is_not_one() {
    let folder = Folder::new();
    folder.write("data.csv", "x,y\n1,2\n3\n4,5\n");
    folder.refuses(LEAST_SQUARES, &["line 3", "1 field", "has 2"]);
    folder.write("data.csv", lines("c,y", 8, |i| ["\"two\nlines\",1", "one,5"][i % 2].into()));
    assert_eq!(folder.json(LEAST_SQUARES)["rows"], 8);
    assert_close(&folder.pipe("c\n\"two\nlines\"\n", "predict m -").numbers("prediction"), &[1.0], 1e-12);
}
