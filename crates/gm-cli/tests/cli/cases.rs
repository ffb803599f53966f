//! `--cases`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::{Desk, OUTAGE, assert_has, assert_near};

const CASES: &str = "solve outage.bif --map Release --map Disk --cases";

#[test]
fn each_row_has_the_answer_of_a_run_of_its_own() {
    let desk = Desk::new();
    let rows = desk.run(&format!("{CASES} outage-cases.csv --json")).json_lines();
    let alone = desk.json(&format!("solve {OUTAGE}"));
    assert_eq!((rows.len(), &rows[0]["id"], &rows[0]["line"]), (3, &json!("monday"), &json!(2)));
    assert_eq!(rows[0]["assignment"], alone["assignment"]);
    assert_near(&rows[0]["probability"], alone["probability"].as_f64().unwrap());
    assert_eq!(rows[2]["assignment"], json!({ "Release": "sound", "Disk": "fine" }));
}

#[test]
fn a_bad_row_loses_no_other() {
    let desk = Desk::new();
    desk.write(
        "c.csv",
        "id;Alert;Disk\r\n=1+1;firing;\r\n\r\nb;loud;\r\nc;quiet;full\r\nd,e;quiet;\r\n",
    );
    let run = desk.run(&format!("{CASES} c.csv"));
    assert_eq!(run.status, Some(1));
    assert_has(&run.stderr, &["c.csv: line 4", "loud", "1 of 4"]);
    let starts = [
        "line,id,status,Release,Disk,probability,",
        "2,'=1+1,optimal,faulty,fine,0.",
        "4,b,error,,,",
        "5,c,optimal,sound,full,0.",
        "6,\"d,e\",optimal,sound,fine,0.",
    ];
    assert_eq!(run.stdout.lines().count(), starts.len());
    for (line, start) in run.stdout.lines().zip(starts) {
        assert!(line.starts_with(start), "{line}");
    }
}

#[test]
fn ranks_get_rows_and_marginals_get_columns() {
    let desk = Desk::new();
    let ranked = desk.run(&format!("{CASES} outage-cases.csv --top 2")).stdout;
    assert_has(&ranked, &["status,rank,Release", "2,monday,optimal,2,sound,full"]);
    let marginals = desk.run(&format!("{CASES} outage-cases.csv --task mar")).stdout;
    assert_has(&marginals, &["Release=faulty,Release=sound,Disk=full,Disk=fine"]);
}

#[test]
fn rows_that_no_time_is_left_for_say_so() {
    let desk = Desk::new();
    desk.write_hard();
    desk.write("c.csv", "id,0\na,0\nb,1\nc,\n");
    let limits = "--threads 1 --case-time-limit 50ms --json";
    let rows = desk.run(&format!("solve hard.uai --task mpe --cases c.csv {limits}")).json_lines();
    assert_eq!(rows.len(), 3);
    assert!(rows.iter().all(|row| row["status"] == "feasible" || row["status"] == "unknown"));
    assert!(rows.iter().all(|row| row["stopped_by"] == "time"));
}

fn table(text: &str) -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    reader.records().map(|row| row.unwrap().iter().map(Into::into).collect()).collect()
}

fn column(rows: &[Vec<String>], header: &str) -> Vec<String> {
    let index = rows[0].iter().position(|name| name == header).unwrap();
    rows[1..].iter().map(|row| row[index].clone()).collect()
}

#[test]
fn few_rows_and_many_have_the_same_answers() {
    let desk = Desk::new();
    let rows = "firing,\n,\nquiet,full\n";
    desk.write("few.csv", &format!("Alert,Disk\n{rows}"));
    desk.write("many.csv", &format!("Alert,Disk\n{}", rows.repeat(700)));
    for options in
        ["", "--top 3", "--task mar", "--task mpe", "--task pr", "--likelihood Error=1,1,4,1"]
    {
        let run = |file| table(&desk.run(&format!("{CASES} {file} {options}")).stdout);
        let (few, many) = (run("few.csv"), run("many.csv"));
        assert_eq!((&few[0], 700 * (few.len() - 1)), (&many[0], many.len() - 1), "{options}");
        for (expected, found) in few[1..].iter().cycle().zip(&many[1..]) {
            for (a, b) in expected.iter().zip(found).skip(1) {
                let is_near = |a: f64| (a - b.parse::<f64>().unwrap()).abs() < 1e-6;
                assert!(
                    a == b || a.parse().is_ok_and(is_near),
                    "{options}: {expected:?} {found:?}"
                );
            }
        }
    }
}

#[test]
fn a_query_variable_that_a_row_observes_keeps_its_state() {
    let desk = Desk::new();
    desk.write("c.csv", "Alert,Disk\nquiet,full\n");
    let run = |options| table(&desk.run(&format!("{CASES} c.csv {options}")).stdout);
    assert_eq!(column(&run("--top 5"), "Disk"), ["full", "full"]);
    assert_eq!(column(&run("--task mpe"), "Disk"), ["full"]);
    assert_eq!(column(&run("--task mar"), "Disk=full"), ["1.0"]);
    let alone =
        desk.json("solve outage.bif --observe Alert=quiet --observe Disk=full --map Release");
    assert_near(&alone["probability"], column(&run(""), "probability")[0].parse().unwrap());
}

#[test]
fn other_columns_are_carried_under_headers_of_their_own() {
    let desk = Desk::new();
    desk.write(
        "m.bif",
        "variable status { type discrete [2] { +, - }; }\nprobability (status) { table 0.3, 0.7; }",
    );
    desk.write("c.csv", "note,status,error,note\n\"two\nlines\",+,=1+1,x\nb,,-,\n");
    let run = desk.run("solve m.bif --map status --cases c.csv");
    assert_eq!((run.status, run.stderr.matches("carried").count()), (Some(0), 1), "{}", run.stderr);
    let rows = table(&run.stdout);
    assert_eq!(rows[0][..7], ["line", "id", "note", "error.1", "note.1", "status", "status.1"]);
    assert_eq!(rows[1][..7], ["2", "", "two\nlines", "'=1+1", "x", "optimal", "+"]);
    assert_eq!(rows[2][..7], ["4", "", "b", "-", "", "optimal", "-"]);
    let lines = desk.run("solve m.bif --map status --cases c.csv --json").json_lines();
    assert_eq!(
        lines[0]["carried"],
        json!({ "note": "two\nlines", "error": "=1+1", "note.1": "x" })
    );
}

#[test]
fn each_rank_has_its_own_bounds() {
    for options in ["", "--without circuit"] {
        let run = Desk::new().run(&format!("{CASES} outage-cases.csv --top 4 {options}"));
        let rows = table(&run.stdout);
        let figures =
            |header| column(&rows, header).into_iter().map(|cell| cell.parse::<f64>().unwrap());
        let bounds = figures("lower_bound").zip(figures("upper_bound"));
        assert_eq!(rows.len(), 13);
        for (value, (lower, upper)) in figures("ln_value").zip(bounds) {
            assert!(lower <= value && value <= upper && upper - lower < 1e-6);
        }
    }
}

#[test]
fn the_table_goes_to_a_file_but_never_over_an_input() {
    let desk = Desk::new();
    let printed = desk.run(&format!("{CASES} outage-cases.csv")).stdout;
    let run = desk.run(&format!("{CASES} outage-cases.csv -o out.csv"));
    assert_eq!(
        (run.status, run.stdout.as_str(), desk.read("out.csv")),
        (Some(0), "", printed.clone())
    );

    let cases = desk.read("outage-cases.csv");
    let run = desk.run(&format!("{CASES} outage-cases.csv -o outage-cases.csv"));
    assert_has(&run.stderr, &["would overwrite the cases file"]);
    let mut piped = desk.command(&format!("{CASES} - -o outage-cases.csv"));
    piped.stdin(std::fs::File::open(desk.0.path().join("outage-cases.csv")).unwrap());
    assert_has(&crate::Run::of(&mut piped).stderr, &["would overwrite the cases"]);
    assert_eq!(desk.run(&format!("{CASES} missing.csv -o out.csv")).status, Some(1));
    assert_eq!((desk.read("outage-cases.csv"), desk.read("out.csv")), (cases, printed));
}

#[test]
fn a_row_from_a_pipe_is_answered_before_the_next_is_written() {
    for threads in [1, 2] {
        let desk = Desk::new();
        let mut command = desk.command(&format!("{CASES} - --threads {threads}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        for (row, start) in
            [("id,Alert", "line,id"), ("a,firing", "2,a,optimal,faulty"), ("b,quiet", "3,b,")]
        {
            writeln!(stdin, "{row}").unwrap();
            assert!(lines.next().unwrap().starts_with(start));
        }
        drop(stdin);
        assert!(lines.next().is_none() && child.wait().unwrap().success());
    }
}

#[test]
fn a_pipe_that_outlives_the_time_limit_is_a_failure_that_says_where() {
    let desk = Desk::new();
    let mut command = desk.command(&format!("{CASES} - --time-limit 0.5"));
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    writeln!(stdin, "Alert\nfiring").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let (rows, stderr) = (output.stdout.lines().count(), String::from_utf8(output.stderr).unwrap());
    assert_has(&stderr, &["time limit", if rows == 2 { "no row after line 2" } else { "stopped" }]);
}
