//! The variational methods, their options and their convergence report.

use gm_variational::Method;

use crate::{Desk, assert_has, assert_near};

#[test]
fn every_method_reports_a_true_value_and_only_trw_a_bound() {
    let desk = Desk::new();
    desk.write_graph("ring.uai", 6, &[(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (0, 5)], 2);
    let optimum = desk.json("solve ring.uai")["ln_value"].as_f64().unwrap();
    for &(name, method) in Method::ALL {
        let answer = desk.json(&format!("solve ring.uai --algorithm {name} --restarts 2"));
        desk.write("answer.json", &answer.to_string());
        let value = desk.json("evaluate ring.uai answer.json")["ln_value"].as_f64().unwrap();
        assert_near(&answer["ln_value"], value);
        let bound = answer["upper_bound"].as_f64();
        assert_eq!(bound.is_some(), matches!(method, Method::MixTrw(_)), "{name}");
        assert!(bound.is_none_or(|bound| bound >= optimum - 1e-9), "{name}");
        assert_eq!(answer["convergence"]["starts"], 3, "{name}");
    }
}

#[test]
fn an_ab_tree_is_proved() {
    let answer = Desk::new().json("solve pair.uai --algorithm mix-bethe");
    assert_eq!(answer["status"], "optimal");
    assert_eq!(answer["convergence"]["ab_tree"], true);
    assert_near(&answer["ln_value"], 4f64.ln());
}

#[test]
fn the_text_says_when_messages_did_not_settle() {
    let run =
        Desk::new().run("solve pair.uai --algorithm sum-product --iterations 1 --damping 0.9");
    assert_has(&run.stdout, &["not converged by iteration 1, residual"]);
}

#[test]
fn full_damping_is_wrong_usage() {
    let run = Desk::new().run("solve pair.uai --algorithm mix-bethe --damping 1");
    assert_eq!(run.status, Some(2));
    assert_has(&run.stderr, &["--damping", "below 1"]);
}
