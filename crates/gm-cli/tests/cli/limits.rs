//! Stopping early, the memory limit, and sizes that would overflow a stack.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::Value;

use crate::{Desk, Run, assert_has};

/// Starts on a problem that will not be proved, and waits for its first assignment.
fn start_hard(desk: &Desk) -> (Child, Lines<BufReader<ChildStdout>>) {
    desk.write_hard();
    let mut command = desk.command("solve hard.uai --stream -o result --memory 64MiB --threads 1");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    lines.find(|line| line.as_ref().unwrap().contains("\"feasible\"")).unwrap().unwrap();
    (child, lines)
}

#[cfg(unix)]
fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

#[cfg(unix)]
#[test]
fn a_signal_gets_the_best_so_far() {
    for name in ["INT", "TERM"] {
        let desk = Desk::new();
        let (mut child, lines) = start_hard(&desk);
        signal(&child, name);
        let answer: Value = serde_json::from_str(&lines.last().unwrap().unwrap()).unwrap();
        assert!(child.wait().unwrap().success());
        assert_eq!((&answer["status"], answer.get("provisional")), (&"feasible".into(), None));
        assert_eq!(answer["stopped_by"], "cancel");
        assert_eq!(desk.json("evaluate hard.uai result")["assignment"], answer["assignment"]);
    }
}

#[test]
fn a_killed_process_leaves_a_valid_result() {
    let desk = Desk::new();
    let (mut child, _lines) = start_hard(&desk);
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(desk.json("evaluate hard.uai result")["ln_value"].is_f64());
}

#[test]
fn the_time_limit_ends_with_an_answer() {
    let desk = Desk::new();
    desk.write_hard();
    for limit in ["0", "0.2", "100ms"] {
        let answer = desk.json(&format!("solve hard.uai --time-limit {limit}"));
        assert!(answer["status"] == "feasible" || answer["status"] == "unknown");
        assert_eq!(answer["stopped_by"], "time");
    }
}

#[test]
fn streamed_bounds_only_tighten() {
    let lines =
        Desk::new().run("solve adder.uai --stream --algorithm aobb --ibound 3").json_lines();
    let bounds = |key, none| lines.iter().map(move |line| line[key].as_f64().unwrap_or(none));
    assert!(bounds("lower_bound", f64::MIN).is_sorted());
    assert!(bounds("upper_bound", f64::MAX).rev().is_sorted_by(|a, b| *a <= b + 1e-9));
    let (last, earlier) = lines.split_last().unwrap();
    assert!(!earlier.is_empty() && earlier.iter().all(|line| line["provisional"] == true));
    assert_eq!(last["status"], "optimal");
}

#[test]
fn a_chain_of_a_million_variables_is_solved() {
    let (desk, size) = (Desk::new(), 1_000_000);
    let edges: Vec<_> = (1..size).map(|var| (var - 1, var)).collect();
    desk.write_graph("chain.uai", size, &edges, 10);
    let answer = desk.json("solve chain.uai");
    assert_eq!(answer["status"], "optimal");
    assert_eq!(answer["assignment"].as_object().unwrap().len(), size / 10);
}

/// Writes `pairs.uai`: 30,000 independent pairs, whose many small lists outweigh their tables.
fn write_pairs(desk: &Desk) {
    let edges: Vec<_> = (0..30_000).map(|pair| (2 * pair, 2 * pair + 1)).collect();
    desk.write_graph("pairs.uai", 60_000, &edges, 2);
}

/// Runs a command, with the highest peak of resident bytes that the kernel showed meanwhile.
/// What `wait4` reports would include the test's own memory.
#[cfg(target_os = "linux")]
fn run_measured(desk: &Desk, args: &str) -> (Run, u64) {
    let file = |name| std::fs::File::create(desk.0.path().join(name)).unwrap();
    let mut child = desk.command(args).stdout(file("out")).stderr(file("err")).spawn().unwrap();
    let mut peak = 0;
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id()));
        let status = status.ok().filter(|text| text.contains("gm-mmap")).unwrap_or_default();
        let mut words = status.split_whitespace().skip_while(|&word| word != "VmHWM:");
        peak = peak.max(words.nth(1).map_or(0, |kib| kib.parse::<u64>().unwrap() << 10));
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let status = child.wait().unwrap().code();
    (Run { status, stdout: desk.read("out"), stderr: desk.read("err") }, peak)
}

#[cfg(target_os = "linux")]
#[test]
fn every_command_answers_or_refuses_within_its_memory() {
    let desk = Desk::new();
    write_pairs(&desk);
    for command in [
        "solve",
        "solve --task mar -o result",
        "solve --task mpe --algorithm aobb",
        "solve --algorithm bbbt-i --time-limit 1",
        "bound --method mcte",
        "info",
    ] {
        let mut statuses = Vec::new();
        for mebibytes in [11, 16, 24, 40, 400] {
            let args = format!("{command} pairs.uai --json --threads 2 --memory {mebibytes}MiB");
            let (run, peak) = run_measured(&desk, &args);
            assert!(peak <= mebibytes << 20, "{args}: {peak} bytes");
            match run.status {
                Some(1) => assert!(run.stdout.is_empty() && run.stderr.contains("memory budget")),
                _ => assert!(run.json().is_object()),
            }
            statuses.push(run.status);
        }
        assert_eq!((statuses[0], statuses[4]), (Some(1), Some(0)), "{command}");
    }
}

#[test]
fn a_search_that_is_short_of_memory_says_so_and_keeps_its_best() {
    let desk = Desk::new();
    write_pairs(&desk);
    let mut unproved = 0;
    for mebibytes in (16..44).step_by(2) {
        let run = desk.run(&format!("solve pairs.uai --stream -o result --memory {mebibytes}MiB"));
        let Some(answer) = run.json_lines().pop().filter(|last| last["status"] == "feasible")
        else {
            continue;
        };
        unproved += 1;
        assert_eq!((run.status, answer.get("provisional")), (Some(0), None));
        assert_has(&run.stderr, &["stopped early", "memory budget"]);
        assert_eq!(desk.json("evaluate pairs.uai result")["assignment"], answer["assignment"]);
    }
    assert!(unproved > 0);
}

#[test]
fn a_model_that_cannot_be_read_is_named_with_the_limit() {
    let desk = Desk::new();
    let edges: Vec<_> = (1..200_000).map(|var| (var - 1, var)).collect();
    desk.write_graph("chain.uai", 200_000, &edges, 10);
    desk.write("result", "kept");
    for command in ["solve -o result", "bound", "info", "evaluate --assign 0=0"] {
        let run = desk.run(&format!("{command} chain.uai --memory 16MiB"));
        assert_eq!((run.status, &*run.stdout), (Some(1), ""), "{command}");
        assert_has(&run.stderr, &["chain.uai", "memory budget"]);
    }
    assert_eq!(desk.read("result"), "kept");
    assert_has(&desk.run("solve pair.uai --memory 1MiB").stderr, &["the program itself needs"]);
}

#[test]
fn ample_memory_does_not_change_the_search() {
    let desk = Desk::new();
    let edges: Vec<_> = (0..30).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    desk.write_graph("dense.uai", 30, &edges, 1);
    let [first, second] = ["4GiB", "6GiB"].map(|memory| {
        let answer = desk.json(&format!("solve dense.uai --threads 1 --memory {memory}"));
        ["status", "assignment", "nodes"].map(|key| answer[key].clone())
    });
    assert!(first == second && first[0] == "optimal" && first[2] != 0, "{first:?} {second:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn ulimit_lowers_the_budget() {
    let desk = Desk::new();
    desk.write_hard();
    for (cap, memory) in [("-v", ""), ("-d", ""), ("-v", "--memory 8GiB")] {
        let capped = |args: &str| {
            let script = format!("ulimit {cap} 100000; exec \"$0\" {args} {memory} --json");
            let mut shell = std::process::Command::new("sh");
            shell.current_dir(desk.0.path()).args(["-c", &script, env!("CARGO_BIN_EXE_gm-mmap")]);
            Run::of(&mut shell)
        };
        assert_eq!(capped("solve adder.uai").json()["status"], "optimal");
        let refusal = capped("bound hard.uai --ibound 24");
        assert_eq!(refusal.status, Some(1));
        assert_has(&refusal.stderr, &["MiB of the memory budget is free"]);
        assert_eq!(refusal.stderr.contains("ulimit leaves"), !memory.is_empty());
    }
}

#[cfg(unix)]
#[test]
fn the_time_limit_ends_a_stalled_reading() {
    let desk = Desk::new();
    for (command, status, said) in [
        ("solve", 0, "unknown"),
        ("bound", 0, "unknown"),
        ("evaluate --assign 0=0", 0, "unknown"),
        ("info", 1, "stopped by the time limit"),
    ] {
        let (silent, _open_to_the_end) = std::io::pipe().unwrap();
        let args = format!("{command} /dev/stdin --time-limit 50ms");
        let run = Run::of(desk.command(&args).stdin(silent));
        assert_eq!(run.status, Some(status), "{command}");
        assert_has(&(run.stdout + &run.stderr), &[said]);
    }
}

#[cfg(unix)]
#[test]
fn a_signal_ends_a_writing_that_nobody_reads() {
    use std::io::Read;
    let desk = Desk::new();
    write_pairs(&desk);
    let mut command = desk.command("solve pairs.uai --task mar --json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut unread = child.stdout.take().unwrap();
    unread.read_exact(&mut [0]).unwrap();
    signal(&child, "INT");
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert_has(&String::from_utf8(ended.stderr).unwrap(), &["output cut short"]);
}
