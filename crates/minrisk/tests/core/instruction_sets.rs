//! Every instruction set that this machine has, against the portable one.

use std::{env, process::Command};

use minrisk_kernels::{
    Isa, Strided, dots,
    math::{exp, ln_1p, sum_pairs},
    product,
};

use crate::support::{Random, assert_close, bits};

#[test]
fn products_agree_to_rounding() {
    let mut random = Random::new(1);
    for _ in 0..200 {
        let [m, n, depth] = [30, 70, 100].map(|most| 1 + random.below(most));
        // Rows are padded with zeros to a multiple of 8.
        let mut draw = |rows: usize, columns: usize| {
            let stride = columns.next_multiple_of(8);
            let entry = |at: usize| if at % stride < columns { random.normal() } else { 0.0 };
            ((0..rows * stride).map(entry).collect::<Vec<_>>(), stride)
        };
        let (a, b, transposed, start) = (draw(m, depth), draw(depth, n), draw(n, depth), draw(m, n));
        let both = |isa: Isa| {
            let (mut sum, mut inner) = (start.0.clone(), start.0.clone());
            product(
                isa,
                [m, n, depth],
                Strided { values: &a.0, row: a.1, column: 1 },
                (&b.0, b.1),
                (&mut sum, start.1),
            );
            dots(isa, [m, n, depth], (&a.0, a.1), (&transposed.0, transposed.1), (&mut inner, start.1));
            [sum, inner].concat()
        };
        for isa in Isa::available() {
            assert_close(&both(isa), &both(Isa::available()[0]), 1e-13, (isa, m, n, depth));
        }
    }
}

#[test]
fn plain_loops_give_the_same_bits() {
    let mut random = Random::new(2);
    let x: Vec<f64> = (0..1003).map(|i| random.normal() * [1e-9, 1.0, 400.0][i % 3]).collect();
    let outcome = |isa: Isa| {
        isa.run(
            #[inline(always)]
            || {
                let mut out: Vec<f64> = x.iter().map(|&x| exp(x) + ln_1p(x.abs())).collect();
                out.push(sum_pairs(&x[1..], &x, |a, b| (a - b) * (a - b)));
                bits(&out)
            },
        )
    };
    for isa in Isa::available() {
        assert!(outcome(isa) == outcome(Isa::available()[0]), "{isa:?}");
    }
}

/// A process has one instruction set, so the tests that lean on the kernels run again in a child for each of the others.
#[test]
fn whole_fits_and_searches_are_right_on_each() {
    for isa in Isa::available().into_iter().filter(|&isa| isa != Isa::current()) {
        let tests = ["hard_cases::", "neighbors::", "textbook::", "optimality::tall_problems", "alone_and_in_a_batch"];
        let run = this_program().args(tests).env("MINRISK_ISA", isa.name()).output().unwrap();
        let report = String::from_utf8_lossy(&run.stdout);
        assert!(run.status.success() && tests.iter().all(|test| report.contains(test)), "{isa:?}: {report}");
    }
}

/// Under the same emulator as this process, if scripts/test-arm has named one.
fn this_program() -> Command {
    let emulator =
        env::var_os("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER").filter(|_| cfg!(target_arch = "aarch64"));
    let mut words = emulator.into_iter().chain([env::current_exe().unwrap().into()]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}
