//! What each command and task prints.

use serde_json::json;

use crate::{Desk, OUTAGE, Run, assert_has, assert_near};

#[test]
fn the_json_answer_has_every_key() {
    let answer = Desk::new().json("solve pair.uai");
    assert_eq!(answer["status"], "optimal");
    assert_eq!(answer["assignment"], json!({ "0": 1 }));
    for key in ["ln_value", "lower_bound", "upper_bound"] {
        assert_near(&answer[key], 4f64.ln());
    }
    assert_near(&answer["probability"], 4.0 / 7.0);
    assert!(answer["nodes"].is_u64() && answer["seconds"].is_f64());
    assert_eq!(answer["files"], json!({ "model": "pair.uai", "query": "pair.uai.query" }));
}

#[test]
fn flags_replace_the_files_beside_the_model() {
    let desk = Desk::new();
    desk.write("pair.uai.evid", "1 1 1");
    assert_near(&desk.json("solve pair.uai")["ln_value"], 3f64.ln());
    assert_near(&desk.json("solve pair.uai --observe 1=0")["ln_value"], 2f64.ln());
    assert_eq!(desk.json("solve pair.uai --map 1 --observe 0=0")["assignment"], json!({ "1": 1 }));
}

#[test]
fn the_three_questions_of_the_tutorial_differ() {
    let desk = Desk::new();
    let mmap = desk.json(&format!("solve {OUTAGE}"));
    assert_eq!(mmap["assignment"], json!({ "Release": "faulty", "Disk": "fine" }));
    let mpe = desk.json("solve outage.bif --observe Alert=firing --task mpe");
    let explanation = json!({ "Release": "sound", "Disk": "full", "Error": "failed_write" });
    assert_eq!(mpe["assignment"], explanation);
    let mar = desk.json(&format!("solve {OUTAGE} --task mar"));
    assert!(mar["marginals"]["Release"]["sound"].as_f64().unwrap() > 0.5);
    assert!(mar["marginals"]["Disk"]["fine"].as_f64().unwrap() > 0.5);
    assert!(mar["marginals"].get("Error").is_none());
    let pr = desk.json("solve outage.bif --observe Alert=firing --task pr");
    assert_near(&pr["ln_value"], mmap["ln_evidence"].as_f64().unwrap());
}

#[test]
fn exact_marginals_come_without_a_word_on_propagation() {
    // A chain this long is estimated first, and one sweep cannot converge.
    let (desk, links) = (Desk::new(), 20_000);
    let scopes: String = (0..links).map(|var| format!("2 {var} {}\n", var + 1)).collect();
    let (sizes, tables) = ("2 ".repeat(links + 1), "4 1 2 3 5\n".repeat(links));
    desk.write("chain.uai", &format!("MARKOV\n{}\n{sizes}\n{links}\n{scopes}{tables}", links + 1));
    let line = "solve chain.uai --task mar --map 7 --iterations 1";
    assert_has(&desk.run(&format!("{line} --algorithm sum-product")).stderr, &["not converge"]);
    let run = desk.run(line);
    assert_has(&run.stdout, &["exact"]);
    assert!(!run.stderr.contains("converge"), "{}", run.stderr);
}

#[test]
fn a_person_reads_names_probability_and_proof() {
    let run = Desk::new().run(&format!("solve {OUTAGE}"));
    assert_has(&run.stdout, &["Release = faulty", "given the evidence", "proved", "outage.bif"]);
    assert_eq!(run.stderr, "");
}

#[test]
fn the_top_list_ends_with_the_possible_assignments() {
    let answer = Desk::new().json(&format!("solve {OUTAGE} --top 9"));
    let solutions = answer["solutions"].as_array().unwrap();
    assert_eq!((solutions.len(), &answer["solutions_complete"]), (4, &json!(true)));
    assert_eq!(solutions[0]["assignment"], answer["assignment"]);
    let total: f64 = solutions.iter().map(|one| one["probability"].as_f64().unwrap()).sum();
    assert_near(&json!(total), 1.0);
}

#[test]
fn a_likelihood_weighs_the_states() {
    let answer = Desk::new().json("solve pair.uai --likelihood 1=0.1,0.9");
    assert_eq!(answer["assignment"], json!({ "0": 0 }));
    assert_near(&answer["ln_value"], 2.7f64.ln());
}

#[test]
fn impossible_evidence_is_an_answer() {
    let desk = Desk::new();
    for task in ["mpe", "pr", "mar"] {
        let answer =
            desk.json(&format!("solve pair.uai --observe 0=0 --observe 1=0 --task {task}"));
        assert_eq!(answer["status"], "infeasible");
        assert!(answer["assignment"].is_null() && answer["ln_value"].is_null());
    }
}

#[test]
fn each_task_has_its_result_format() {
    let desk = Desk::new();
    let last = |args: &str| {
        assert_eq!(desk.run(&format!("solve pair.uai -o result {args}")).status, Some(0));
        let text = desk.read("result");
        (text.lines().next().unwrap().to_owned(), text.lines().last().unwrap().to_owned())
    };
    assert_eq!(last(""), ("MMAP".into(), "1 0 1".into()));
    assert_eq!(last("--task mpe --observe 1=1"), ("MPE".into(), "2 0 1".into()));
    assert_eq!(last("--task mar --observe 1=0"), ("MAR".into(), "2 2 0.0 1.0 2 1.0 0.0".into()));
    assert_eq!(last("--task mar --observe 1=0 --map 1").1, "2 2 0.0 1.0 2 1.0 0.0");
    assert_near(&last("--task pr").1.parse().unwrap(), 7f64.log10());
}

#[test]
fn evaluate_takes_every_form_of_answer() {
    let desk = Desk::new();
    let run = desk.run("solve adder.uai --stream -o result");
    let answer = run.json_lines().pop().unwrap();
    desk.write("stream.jsonl", &run.stdout);
    desk.write("answer.json", &format!("{answer:#}"));
    for file in ["answer.json", "stream.jsonl", "result"] {
        let again = desk.json(&format!("evaluate adder.uai {file}"));
        assert_near(&again["ln_value"], answer["ln_value"].as_f64().unwrap());
    }
    assert_near(&desk.json("evaluate pair.uai --assign 0=0")["probability"], 3.0 / 7.0);
}

#[test]
fn named_algorithms_and_bounds_agree_with_the_default() {
    let desk = Desk::new();
    let best = desk.json("solve adder.uai")["ln_value"].as_f64().unwrap();
    for method in ["mbe", "wmb-mm", "wmb-jg"] {
        let answer =
            desk.json(&format!("solve adder.uai --algorithm aobb --heuristic {method} --ibound 4"));
        assert_near(&answer["ln_value"], best);
        let bound = desk.json(&format!("bound adder.uai --method {method} --ibound 4"));
        assert!(bound["upper_bound"].as_f64().unwrap() >= best - 1e-9);
    }
    desk.write("order", "2 0 1");
    assert_near(&desk.json("solve pair.uai --algorithm be --order order")["ln_value"], 4f64.ln());
}

#[test]
fn info_gives_the_papers_parameters() {
    let desk = Desk::new();
    desk.write_graph("star.uai", 6, &[(1, 0), (1, 2), (1, 4), (3, 5)], 2);
    let info = desk.json("info star.uai");
    let keys = ["n", "m", "k", "constrained_width", "unconstrained_width"];
    assert_eq!(keys.map(|key| info[key].as_u64().unwrap()), [6, 3, 2, 3, 1]);
    assert_eq!(info["ibounds"][3]["exact"], true);
}

#[test]
fn the_competition_passes_everything_in_the_environment() {
    let desk = Desk::new();
    desk.write("q", "1 1");
    let files = [("MODEL", "pair.uai"), ("EVID", ""), ("QUERY", "q"), ("RESULT", "out.MMAP")];
    let limits = [("TIMESEC", "60"), ("MEMKB", "8000000")];
    let run = Run::of(desk.command("competition").envs(files).envs(limits));
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert!(desk.read("out.MMAP").ends_with("\n1 1 1\n"));
}

#[test]
fn completions_know_the_flags() {
    assert_has(&Desk::new().run("completions bash").stdout, &["--observe", "wmb-jg"]);
}

#[test]
fn a_sum_within_a_loose_tolerance_is_not_called_exact() {
    let desk = Desk::new();
    let edges: Vec<_> = (0..40).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    desk.write_graph("wide.uai", 40, &edges, 1);
    let loose = "solve wide.uai --task pr --tolerance 300";
    let (text, answer) = (desk.run(loose).stdout, desk.json(loose));
    assert!(
        answer["upper_bound"].as_f64().unwrap() > answer["lower_bound"].as_f64().unwrap() + 0.1
    );
    assert_has(&text, &["bounded within the tolerance", "at least", "ln bounds"]);
    assert!(
        !text.contains("exact")
            && answer["ln_evidence"].is_null()
            && answer["stopped_by"].is_null()
    );
    assert_has(&desk.run("solve pair.uai --task pr --tolerance 3").stdout, &["exact"]);
}
