//! A LIBSVM file is refused, or gives sparse rows that keep their promises.

#![no_main]

use minrisk_fuzz::{seed, with_file};
use minrisk_io::table::{ReadOptions, Table};

const SEEDS: [&str; 3] = [
    "+1 1:0.5 3:-2e3\n-1 2:1\n+1\n",
    "# made by hand\r\n3 qid:1 0:1 7:0.25 # first\r\n\r\n2.5 qid:1 9:1 4:2\r\n",
    "a 1:1\tb\n1,2 1:1 1:2 4294967295:1\n",
];

libfuzzer_sys::fuzz_target!(init: seed("libsvm", SEEDS), |bytes: &[u8]| {
    let Ok(table) = with_file(bytes, ".svm", |path| Table::read(path, &ReadOptions::default())) else { return };
    let Some(sparse) = table.sparse() else { return };
    assert_eq!(sparse.row_starts.len(), table.rows() + 1);
    assert_eq!([sparse.indices.len(), sparse.values.len()], [sparse.row_starts[table.rows()]; 2]);
    for row in sparse.row_starts.windows(2).map(|ends| &sparse.indices[ends[0]..ends[1]]) {
        assert!(row.is_sorted_by(|a, b| a < b) && row.iter().all(|&index| (index as usize) < sparse.columns));
    }
    assert!(sparse.values.iter().all(|value| value.is_finite()));
});
