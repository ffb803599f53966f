//! What the command line makes of its input files, and says about them.

use crate::{Desk, assert_has, assert_near};

const AGRUM: &str = include_str!("../../../../fixtures/dialects/garden-agrum.uai");

#[test]
fn an_answer_names_the_dialect() {
    let desk = Desk::new();
    desk.write("g.uai", AGRUM);
    let ask = "solve g.uai --task mar --observe 0=0 --observe 1=1";
    let answer = desk.json(ask);
    assert_eq!(answer["dialect"], "agrum");
    assert_near(&answer["marginals"]["2"]["0"], 0.25);
    assert_has(&desk.run(ask).stdout, &["dialect", "pyAgrum"]);
    let overruled = desk.json(&format!("{ask} --dialect standard"));
    assert!(overruled["dialect"].is_null());
    assert_near(&overruled["marginals"]["2"]["0"], 0.15);
}

#[test]
fn every_command_takes_a_dialect() {
    let desk = Desk::new();
    desk.write("g.uai", &AGRUM.replace("  ", ""));
    desk.write("g.uai.query", "1 0");
    let commands = [
        "solve g.uai",
        "bound g.uai --json",
        "info g.uai --json",
        "evaluate g.uai --assign 0=0",
        "generate query g.uai",
        "convert g.uai g.bif",
        "competition --model g.uai --result g.MMAP",
    ];
    for command in commands {
        let refused = desk.run(command);
        assert_eq!(refused.status, Some(1), "{command}");
        assert_has(&refused.stderr, &["g.uai", "--dialect agrum"]);
        let run = desk.run(&format!("{command} --dialect agrum"));
        assert_eq!(run.status, Some(0), "{command}");
        assert!(!command.ends_with("json") || run.json()["dialect"] == "agrum", "{command}");
    }
}

#[test]
fn the_scale_of_a_likelihood_moves_only_the_values() {
    let desk = Desk::new();
    desk.write("c.csv", "Error\nNA\n");
    for question in ["--map Disk", "--map Disk --cases c.csv"] {
        let ask = |power: i32| {
            let weights = format!("Alert=10e{power},1e{power}");
            desk.json(&format!("solve outage.bif {question} --likelihood {weights}"))
        };
        let plain = ask(0);
        for power in [-401, -322, -308, 308, 400] {
            let (scaled, shift) = (ask(power), f64::from(power) * 10f64.ln());
            assert_near(&scaled["probability"], plain["probability"].as_f64().unwrap());
            for key in ["ln_value", "ln_evidence"] {
                assert_near(&scaled[key], plain[key].as_f64().unwrap() + shift);
            }
        }
    }
}

#[test]
fn an_empty_query_file_is_no_question() {
    let desk = Desk::new();
    desk.write("outage.bif.query", "");
    let run = desk.run("solve outage.bif");
    assert_eq!((run.status, &*run.stdout), (Some(1), ""));
    assert_has(&run.stderr, &["outage.bif.query", "no variables"]);
}

#[test]
fn a_name_map_serves_a_question_in_names() {
    let desk = Desk::new();
    desk.run("convert outage.bif o.uai");
    assert!(desk.json("solve o.uai --map 0")["files"]["names"].is_null());
    let named = desk.json("solve o.uai --map Disk --observe Alert=quiet");
    assert_eq!(named["assignment"]["Disk"], "fine");
    assert_eq!(named["files"]["names"], "o.uai.names");
}
