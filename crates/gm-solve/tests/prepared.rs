//! Prepared questions: the circuit against the default solver and against enumeration.

use std::ops::ControlFlow;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::channel;
use std::time::Duration;

use gm_core::testing::{all_values, close, grid_problem, random_model, random_query};
use gm_core::{LN_ZERO, Rng, seeded};
use gm_solve::auto::Technique;
use gm_solve::{
    Answer, Cancel, Control, Effort, Error, Model, Network, Options, Prepared, Query, Resources,
    Solver, Status, StoppedBy, Task, Var, Workload, json, solve,
};
use rand::RngExt;
use serde_json::{Value, json};

fn near(a: f64, b: f64) -> bool {
    close(a, b) || (a - b).abs() <= 2e-6
}

/// Any variable may be observed, query variables too, and likelihoods may be zero or extreme.
fn random_evidence(model: &Model, rng: &mut Rng) -> Query {
    let (mut query, share) = (Query::default(), [0.0, 0.1, 0.4][rng.random_range(0..3)]);
    for (var, &states) in model.domains().iter().enumerate().rev() {
        if rng.random_bool(share) {
            query.evidence.push((var, rng.random_range(0..states)));
        }
        if rng.random_bool(share / 3.0) {
            query
                .likelihoods
                .push((var, (0..states).map(|_| rng.random_range(0..4).into()).collect()));
        }
        if rng.random_bool(share / 3.0) {
            query
                .ln_likelihoods
                .push((var, (0..states).map(|_| rng.random_range(-900.0..0.0)).collect()));
        }
    }
    query
}

/// The values of the possible assignments of `map`, best first, with each observation as a factor.
fn enumerate(network: &Network, evidence: &Query, map: &[Var]) -> Vec<(Vec<usize>, f64)> {
    let mut query = Query { map: map.to_vec(), evidence: Vec::new(), ..evidence.clone() };
    for &(var, state) in &evidence.evidence {
        let states = 0..network.model().domains()[var];
        query.likelihoods.push((var, states.map(|other| f64::from(other == state)).collect()));
    }
    let mut values = all_values(&network.problem(&query).unwrap());
    values.retain(|(_, value)| *value > LN_ZERO);
    values.sort_by(|a, b| b.1.total_cmp(&a.1));
    values
}

#[track_caller]
fn assert_right(
    answer: &Answer,
    network: &Network,
    case: &Query,
    variables: &[Var],
    options: &Options,
) {
    let map = match options.task {
        Task::Mmap => variables.to_vec(),
        Task::Mpe => network.unobserved(case),
        _ => Vec::new(),
    };
    let (values, seed) = (enumerate(network, case, &map), options.seed);
    assert_eq!((answer.task, answer.stopped_by), (options.task, None), "seed {seed}");
    assert_eq!(answer.ranking.as_ref().map(|list| list.is_complete), options.top.map(|_| true));
    let Some(&(_, best)) = values.first() else {
        assert_eq!(
            (answer.status, answer.upper_bound),
            (Status::Infeasible, LN_ZERO),
            "seed {seed}"
        );
        assert_eq!((&answer.assignment, &answer.marginals, answer.ln_value), (&None, &None, None));
        return;
    };
    assert_eq!(answer.status, Status::Optimal, "seed {seed}");
    let figures = [answer.ln_value.unwrap(), answer.lower_bound, answer.upper_bound];
    assert!(figures.iter().all(|&figure| near(figure, best)), "seed {seed}: {answer:?}");
    let total = enumerate(network, case, &[])[0].1;
    assert!(answer.ln_evidence.is_none_or(|ln| near(ln, total)), "seed {seed}");

    let value_of = |pairs: &[(Var, usize)]| {
        assert!(pairs.iter().map(|pair| pair.0).eq(map.iter().copied()), "seed {seed}");
        let agrees = |states: &[usize]| pairs.iter().all(|&(var, state)| states[var] == state);
        values.iter().find(|(states, _)| agrees(states)).unwrap().1
    };
    assert_eq!(answer.assignment.is_some(), options.task != Task::Mar);
    assert!(answer.assignment.as_deref().is_none_or(|pairs| near(value_of(pairs), best)));
    if let Some(list) = &answer.ranking {
        assert_eq!(list.solutions.len(), values.len().min(options.top.unwrap()), "seed {seed}");
        assert_eq!(answer.assignment.as_ref(), Some(&list.solutions[0].assignment));
        for (rank, found) in list.solutions.iter().enumerate() {
            let figures = [found.ln_value, found.upper_bound, value_of(&found.assignment)];
            assert!(figures.iter().all(|&figure| near(figure, values[rank].1)), "seed {seed}");
            assert!(
                list.solutions[..rank].iter().all(|other| other.assignment != found.assignment)
            );
        }
    }
    assert_eq!(answer.marginals.is_some(), options.task == Task::Mar);
    for (var, table) in answer.marginals.iter().flatten().enumerate() {
        let mut expected = Vec::new();
        if variables.is_empty() || variables.contains(&var) {
            expected.resize(network.model().domains()[var], 0.0);
            for (states, value) in enumerate(network, case, &[var]) {
                expected[states[var]] = (value - total).exp();
            }
        }
        assert_eq!(table.len(), expected.len(), "seed {seed}");
        assert!(table.iter().zip(expected).all(|(&p, q)| near(p, q)), "seed {seed}");
    }
}

#[test]
fn both_paths_give_the_answers_of_enumeration() {
    let mut compiled = 0;
    for seed in 0..240 {
        let rng = &mut seeded(seed);
        let model = random_model(rng);
        let task = [Task::Mmap, Task::Mmap, Task::Mpe, Task::Pr, Task::Mar][rng.random_range(0..5)];
        let mut variables = random_query(&model, rng).map;
        variables.retain(|_| matches!(task, Task::Mmap | Task::Mar));
        let top = [None, Some(1), Some(4)][rng.random_range(0..3)].filter(|_| !task.is_sum());
        let probability = [Effort::Generous, Effort::Skip][usize::from(seed % 7 == 0)];
        let cases: Vec<Query> =
            (0..rng.random_range(1..5)).map(|_| random_evidence(&model, rng)).collect();
        let resources = Resources::default().threads(1 + seed as usize % 2);
        let solver = Solver::with_resources(Network::from(model), resources).unwrap();
        for without in [Vec::new(), vec![Technique::Circuit]] {
            let options = Options { task, top, probability, without, seed, ..Options::default() };
            let question = solver.prepare(&variables, &options).unwrap();
            assert!(!question.is_compiled() || options.without.is_empty());
            compiled += usize::from(question.is_compiled());
            let together = question.answer_all(&cases, Control::default()).unwrap();
            assert_eq!(together.len(), cases.len());
            let alone = std::iter::once(question.answer(&cases[0]));
            for (answer, case) in together.into_iter().chain(alone).zip(cases.iter().cycle()) {
                let answer = answer.unwrap();
                assert_right(&answer, solver.network(), case, &variables, &options);
                let has_sum = probability == Effort::Generous && answer.ln_value.is_some();
                assert!(!has_sum || answer.ln_evidence.is_some(), "seed {seed}");
            }
        }
    }
    assert!(compiled > 220, "only {compiled} questions took the circuit");
}

/// A complete graph, which has no narrow order and whose optimum no test will see proved.
fn clique(size: usize) -> Network {
    let rng = &mut seeded(0);
    let mut model = Model::new(vec![2; size]).unwrap();
    for (a, b) in (0..size).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let weight = rng.random_range(0.3..3.0);
        model.add_factor(&[a, b], &[weight, 1.0, 1.0, weight]).unwrap();
    }
    model.into()
}

fn grid_question(options: &Options) -> Prepared {
    let network = Network::from(grid_problem(4, 1, &mut seeded(0)).into_model());
    let solver = Solver::with_resources(network, Resources::default().threads(2)).unwrap();
    solver.prepare(&[0, 15], options).unwrap()
}

fn observing(evidence: &[(Var, usize)]) -> Query {
    Query { evidence: evidence.to_vec(), ..Query::default() }
}

#[test]
fn a_model_that_only_its_evidence_makes_narrow_is_answered_afresh() {
    let solver = Solver::new(clique(60)).unwrap();
    let question = solver.prepare(&[0, 1], &Options::default()).unwrap();
    let case = observing(&(8..60).map(|var| (var, var % 2)).collect::<Vec<_>>());
    let alone =
        solve(solver.network(), &Query { map: vec![0, 1], ..case.clone() }, &Options::default());
    let answer = question.answer(&case).unwrap();
    assert_eq!((question.is_compiled(), answer.status), (false, Status::Optimal));
    assert_eq!(answer.ln_value, alone.unwrap().ln_value);
}

#[test]
fn a_single_case_is_not_worth_a_circuit() {
    let solver = Solver::new(clique(5)).unwrap();
    let prepare =
        |count| solver.prepare_for(&[0], &Options::default(), Workload::cases(count)).unwrap();
    assert!(!prepare(1).is_compiled() && prepare(100).is_compiled());
}

#[test]
fn a_cancellation_stops_its_own_call_and_no_other() {
    let solver = Solver::with_resources(clique(100), Resources::default().threads(1)).unwrap();
    let question = solver.prepare(&[], &Options { task: Task::Mpe, ..Options::default() }).unwrap();
    let easy = observing(&(5..100).map(|var| (var, 0)).collect::<Vec<_>>());
    let (cancel, is_running, reports) = (Cancel::default(), Barrier::new(2), AtomicUsize::new(0));
    let watch = |answer: Answer| {
        if answer.assignment.is_some() && reports.fetch_add(1, Relaxed) == 0 {
            is_running.wait();
        }
    };
    std::thread::scope(|scope| {
        let control = Control::default().cancelled_by(&cancel).watched_by(&watch);
        let question = &question;
        let endless =
            scope.spawn(move || question.answer_with(&Query::default(), control).unwrap());
        is_running.wait();
        // The endless call holds the solver's only thread, and still this one is answered.
        assert_eq!(question.answer(&easy).unwrap().status, Status::Optimal);
        cancel.cancel();
        let stopped = endless.join().unwrap();
        assert_eq!(
            (stopped.status, stopped.stopped_by),
            (Status::Feasible, Some(StoppedBy::Cancel))
        );
    });
    assert_eq!(question.answer(&easy).unwrap().stopped_by, None);
}

#[test]
fn an_answer_says_which_limit_stopped_it() {
    let cancel = Cancel::default();
    cancel.cancel();
    for without in [Vec::new(), vec![Technique::Circuit]] {
        let question = grid_question(&Options { without, ..Options::default() });
        let stopped =
            |control| question.answer_with(&Query::default(), control).unwrap().stopped_by;
        assert_eq!(stopped(Control::default().cancelled_by(&cancel)), Some(StoppedBy::Cancel));
        assert_eq!(stopped(Control::default().time_limit(Duration::ZERO)), Some(StoppedBy::Time));
        assert_eq!(stopped(Control::default()), None);
    }
    let solver = Solver::with_resources(clique(24), Resources::default().memory(1 << 20)).unwrap();
    let options = Options { task: Task::Mpe, top: Some(1 << 20), ..Options::default() };
    let case = observing(&(14..24).map(|var| (var, 0)).collect::<Vec<_>>());
    let answer = solver.prepare(&[], &options).unwrap().answer(&case).unwrap();
    assert_eq!(answer.stopped_by, Some(StoppedBy::Memory));
    assert!(!answer.ranking.unwrap().is_complete);
}

#[test]
fn a_bad_case_is_an_error_of_its_own() {
    let bad = [
        observing(&[(16, 0)]),
        observing(&[(3, 2)]),
        observing(&[(3, 0), (3, 1)]),
        Query { likelihoods: vec![(3, vec![1.0])], ..Query::default() },
        Query { ln_likelihoods: vec![(3, vec![0.0, f64::NAN])], ..Query::default() },
        Query { map: vec![3], ..Query::default() },
    ];
    let good = Query { map: vec![15, 0], ..observing(&[(3, 1)]) };
    let cases: Vec<Query> = bad.into_iter().flat_map(|bad| [good.clone(), bad]).collect();
    for without in [Vec::new(), vec![Technique::Circuit]] {
        let question = grid_question(&Options { without, ..Options::default() });
        let answers = question.answer_all(&cases, Control::default()).unwrap();
        assert!(answers.iter().map(Result::is_ok).eq([true, false].repeat(6)));
    }
    let solver = Solver::new(clique(3)).unwrap();
    assert!(matches!(solver.prepare(&[3], &Options::default()), Err(Error::Query(_))));
    let threaded = Options { threads: Some(1), ..Options::default() };
    assert!(matches!(solver.prepare(&[0], &threaded), Err(Error::Options(_))));
}

#[test]
fn a_stream_comes_back_in_order_until_its_receiver_breaks() {
    let question = grid_question(&Options::default());
    let case = |row: usize| observing(&(1..9).map(|var| (var, row >> var & 1)).collect::<Vec<_>>());
    let (cases, mut next) = ((0..).map(|row| (row, Ok::<_, Error>(case(row)))), 0);
    let receive = |batch: Vec<(usize, Result<Answer, Error>)>| {
        for (row, answer) in batch {
            assert_eq!(
                (row, answer.unwrap().ln_value),
                (next, question.answer(&case(row)).unwrap().ln_value)
            );
            next += 1;
        }
        if next < 2000 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    question.answer_each(cases, Control::default(), receive).unwrap();
    assert!((2000..2300).contains(&next));
}

#[test]
fn a_case_is_answered_before_the_next_has_arrived() {
    let (question, (send, cases)) = (grid_question(&Options::default()), channel());
    send.send((0, Ok::<_, Error>(Query::default()))).unwrap();
    let (mut send, mut received) = (Some(send), 0);
    let receive = |batch: Vec<(usize, _)>| {
        received += batch.len();
        send.take_if(|_| received == 5);
        send.iter().for_each(|send| send.send((received, Ok(Query::default()))).unwrap());
        ControlFlow::Continue(())
    };
    question.answer_each(cases, Control::default(), receive).unwrap();
    assert_eq!(received, 5);
}

#[test]
fn the_json_of_an_answer_reads_back() {
    let mut model = Model::new(vec![2, 2]).unwrap();
    model.add_factor(&[0, 1], &[0.0, 3.0, 2.0, 3.0]).unwrap();
    let (network, query) = (Network::from(model), Query { map: vec![0], ..Query::default() });
    let answer = solve(&network, &query, &Options { top: Some(2), ..Options::default() }).unwrap();
    let text = serde_json::to_string(&answer.json(&network)).unwrap();
    assert_eq!(text, serde_json::to_string(&answer).unwrap());
    let report: json::Report<Value, Value> = serde_json::from_str(&text).unwrap();
    assert_eq!((report.status, &report.assignment), (Status::Optimal, &Some(json!({ "0": 1 }))));
    assert!(near(report.solutions.unwrap()[1].probability.unwrap(), 0.375));

    let stored = r#"{"status":"feasible","assignment":{"0":1},"ln_value":null,"lower_bound":1.5,
        "upper_bound":null,"probability":null,"ln_evidence":null,"nodes":3,"seconds":0.1,"files":{}}"#;
    let report: json::Report<Value, Value> = serde_json::from_str(stored).unwrap();
    assert_eq!((report.lower_bound, report.stopped_by), (Some(1.5), None));
}

#[test]
fn the_runners_up_of_a_long_chain_are_its_cheapest_flips() {
    let steps = 20_000;
    let mut model = Model::new(vec![2; steps]).unwrap();
    let field = |var: usize| 1.0 + (var * 7919 % steps) as f64 / steps as f64;
    for var in 0..steps {
        model.add_ln_factor(&[var], &[0.0, -field(var)]).unwrap();
        let bond = [var.saturating_sub(1), var];
        (var > 0).then(|| model.add_ln_factor(&bond, &[0.0, 0.0, 0.0, -1.0]).unwrap());
    }
    let options = Options { task: Task::Mpe, top: Some(6), ..Options::default() };
    let answer = solve(&model.into(), &Query::default(), &options).unwrap();
    let solutions = answer.ranking.unwrap().solutions;
    assert_eq!(solutions.len(), 6);
    for (rank, solution) in solutions[1..].iter().enumerate() {
        let flipped: Vec<_> = solution.assignment.iter().filter(|pair| pair.1 == 1).collect();
        assert_eq!((flipped.len(), flipped[0].0 * 7919 % steps), (1, rank));
        assert!(near(solution.ln_value, -field(flipped[0].0)));
    }
}
