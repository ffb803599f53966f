//! Limits, crashes, resuming and the check of the answers.

use crate::site::{SOLVER, Site};

#[test]
fn every_way_to_end_is_a_cell() {
    let site = Site::new(
        "search",
        &[("a", "optimal -2"), ("b", "hang -3"), ("c", "refuse"), ("d", "crash"), ("e", "silent")],
    );
    site.bench("--time-limit 2").passes("Crash of s/one d: no answer (signal: 9");
    let rows = site.rows("t-s.csv");
    assert_eq!((&*rows[0][0], &*rows[0][3]), ("one (9,3,2,5,4)", "7"));
    assert_eq!(
        rows[1..].iter().map(|row| &row[2]).collect::<Vec<_>>(),
        ["-", "oom", "crash", "crash"]
    );
    // What the killed run had printed is kept.
    assert!(site.read("out/runs.csv").contains(",timeout,feasible,"));
}

#[test]
fn a_solver_that_stops_early_is_taken_at_its_word() {
    let site = Site::new("search", &[("a", "stop time"), ("b", "stop memory"), ("c", "lower -3")]);
    site.bench("").passes("");
    let marks = || site.rows("t-s.csv").into_iter().map(|row| row[2].clone()).collect::<Vec<_>>();
    assert_eq!(marks(), ["-", "oom", "unproved"]);

    // Results of format 1 may be older than that key.
    let result = format!("out/{}", site.rows("runs.csv")[0].last().unwrap());
    let (new, old) =
        (site.read(&result), site.read(&result).replace(r#""stopped_by":"time","#, ""));
    assert_ne!(new, old);
    site.write(&result, &old);
    site.xtask("report out").passes("");
    assert_eq!(marks()[0], "-");
}

#[test]
fn a_proved_assignment_counts_from_its_first_report() {
    let site = Site::new("search", &[("a", "settle")]);
    site.bench("").passes("out of time");
    assert_eq!(site.rows("t-s.csv")[0][2].parse(), Ok(0.25));
}

#[test]
fn a_run_over_the_memory_limit_is_killed() {
    let site = Site::new("search", &[("a", "hog")]);
    site.bench("--memory 30MiB").passes("out of memory");
}

#[test]
fn a_bench_resumes_after_it_is_killed() {
    let site = Site::new("search", &[("a", "optimal -2"), ("b", "interrupt"), ("c", "bound 0")]);
    site.bench("--jobs 1").fails("[2/4]");
    site.xtask("report out").fails("2 runs have no result yet");
    assert_eq!(site.rows("t-s.csv")[2][2], "pending");

    site.bench("").passes("Resuming: 2 of 4");
    assert_eq!((site.calls("optimal"), site.calls("bound")), (1, 1));
    site.bench("--fresh").passes("[4/4]");
    assert_eq!(site.calls("optimal"), 2);
}

#[test]
fn a_result_is_reused_only_under_the_same_build_input_and_conditions() {
    let site = Site::new("compare", &[("a", "optimal -2")]);
    site.bench("").passes("[1/1]");
    site.bench("").passes("Resuming");
    for other in ["--time-limit 7", "--memory 1GiB", "--threads 2", "-- --seed 3"] {
        site.bench(other).passes("[1/1]");
    }
    assert!(site.read("calls").contains("optimal -2 --seed 3 "));
    site.write("b/m.uai", "another model");
    site.bench("").passes("[1/1]");
    site.script("solver", &format!("{SOLVER}\n"));
    site.bench("").passes("1 stored results are from another build").passes("[1/1]");
}

#[test]
fn an_unreadable_result_is_named_and_run_again() {
    let site = Site::new("compare", &[("a", "optimal -2")]);
    site.bench("").passes("");
    let result = format!("out/{}", site.rows("runs.csv")[0].last().unwrap());
    site.write(&result, &site.read(&result).replace("\"format\":1", "\"format\":99"));
    site.bench("").passes("has format 99").passes("[1/1]");
    site.write(&result, "");
    site.bench("").passes("is damaged").passes("[1/1]");
}

#[test]
fn any_disagreement_fails_the_bench_and_still_leaves_a_report() {
    for args in ["optimal -2.01", "optimal -1.99", "bound -2.01", "lower -1.99", "infeasible"] {
        let site = Site::new("compare", &[("a", args)]);
        site.bench("").fails("DISAGREEMENT").fails("the reference for s/one");
        assert!(site.read("out/index.html").contains("DISAGREEMENT"));
    }
    // Both are within the reference's accuracy, but not within each other's.
    let site = Site::new("compare", &[("a", "optimal -2.00002"), ("b", "optimal -1.99998")]);
    site.bench("").fails("s/one b has at least -1.999981, but s/one a has at most -2.000019");
    site.bench("-- --tolerance 0.001").passes("");
}

#[test]
fn a_wrong_peer_is_flagged_and_fails_nothing() {
    let site = Site::new("compare", &[("a", "optimal -2"), ("peer1", "-2"), ("peer2", "-1.3")]);
    site.bench("--peer solver").passes("The peer is wrong: s/one peer2");
    let row = &site.rows("t.csv")[0];
    assert!(row[6].parse::<f64>().unwrap() > 0.0);
    assert_eq!(row[7..], ["wrong", "", ""]);
}

#[test]
fn filters_select_and_a_misspelt_one_is_refused() {
    let site = Site::new("search", &[("a", "bound {ibound}"), ("b", "crash")]);
    site.instances(&["one\tm.uai\t-\tm.uai", "two\tm.uai\t-\tm.uai"]);
    site.bench("--instance t* --algorithm a --ibound 3,5").passes("[3/3]");
    assert_eq!((site.calls("bound 3"), site.calls("bound 5"), site.calls("crash")), (1, 1, 0));
    site.bench("--instance tw").fails("there are one, two");
    site.bench("--algorithm c").fails("it runs a, b");
    site.bench("--experiment f").fails("has no \"f\"; it has e");
    site.bench("--time-limit 0").fails("must be positive");
    site.write("b/algorithms.toml", &site.read("b/algorithms.toml").replace("{ibound}", "{i}"));
    site.bench("").fails("a needs the column \"i\"");
}

#[test]
fn the_sweep_of_the_limits_fails_on_a_broken_ending() {
    let site = Site::new("compare", &[("a", "optimal -2")]);
    let sweep = |script: &str| {
        site.script("solver", &format!("#!/bin/sh\n{script}"));
        let words = "--benchmarks b --solver solver --cache cache --out out --instance star";
        site.xtask(&format!("bench --suite limits {words} --algorithm info"))
    };
    sweep("echo '{}'").passes("% of the limit");
    let row = &site.rows("limits.csv")[0];
    assert!(row[1] == row[2] && row[3] == "0", "{row:?}");
    sweep("echo 'over the memory budget' >&2; exit 1").passes("");
    assert_eq!(site.rows("limits.csv")[0][..4], ["star", "7", "0", "7"]);
    sweep("echo '{\"status\":'").fails("FAULT: info on star in 12 MiB").fails("7 runs broke");
    sweep("x=$(head -c 20000000 /dev/zero | tr '\\0' x); echo '{}'").fails("star in 12 MiB: ");
}
