//! What an incumbent makes of bounds that cross.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gm_core::{Incumbent, Interval, LN_ZERO, Model, Progress, Rivals};

const ONE: Interval = Interval::exact(1.0);

#[test]
fn crossed_bounds_are_a_contradiction_and_never_a_proof() {
    let mistakes: [fn(&Incumbent); 9] = [
        |it| it.upper_bound(0.999_999),
        |it| it.upper_bound(LN_ZERO),
        |it| it.upper_bound(f64::NAN),
        |it| it.solution(&[1], Interval::exact(2.000_001)),
        |it| it.solution(&[1], Interval::exact(f64::NAN)),
        |it| it.solution(&[1], Interval { lower: 0.5, upper: 0.4 }),
        |it| it.solution(&[0], Interval::exact(1.5)),
        |it| it.solution(&[0], Interval { lower: LN_ZERO, upper: 0.5 }),
        |it| it.crossed(Interval { lower: -7.0, upper: -7.1 }),
    ];
    for (index, mistake) in mistakes.into_iter().enumerate() {
        let incumbent = Incumbent::default();
        incumbent.solution(&[0], ONE);
        incumbent.upper_bound(2.0);
        let has_panicked = catch_unwind(AssertUnwindSafe(|| mistake(&incumbent))).is_err();
        assert_eq!(has_panicked, cfg!(debug_assertions), "mistake {index}");
        incumbent.upper_bound(1.0);
        assert!(incumbent.check().is_err(), "mistake {index}");
        assert_eq!(incumbent.optimum().upper, f64::INFINITY, "mistake {index}");
    }
}

#[test]
fn rounding_is_no_contradiction() {
    let incumbent = Incumbent::default();
    incumbent.solution(&[0], ONE);
    incumbent.solution(&[0], Interval::exact(1.0 - 1e-14));
    incumbent.upper_bound(1.0 - 1e-14);
    assert_eq!(
        (incumbent.check(), incumbent.optimum(), incumbent.best().value),
        (Ok(()), ONE, ONE)
    );
}

#[test]
fn huge_logarithms_that_cancel_round_by_more() {
    let mut model = Model::new(vec![1]).unwrap();
    for ln in [9e8, 0.3, -9e8] {
        model.add_ln_factor(&[], &[ln]).unwrap();
    }
    let bounds = Interval { lower: 0.3, upper: model.ln_weight(&[0]) };
    assert!(bounds.is_crossed(), "{bounds:?}");
    let incumbent = Incumbent::default().for_model(&model);
    incumbent.solution(&[0], Interval::exact(bounds.lower));
    incumbent.upper_bound(bounds.upper);
    assert_eq!((incumbent.check(), incumbent.optimum().gap()), (Ok(()), 0.0));
}

#[test]
fn an_intersection_shows_that_its_parts_contradict_each_other() {
    assert!(ONE.intersect(Interval::exact(1.1)).is_crossed());
    assert!(!ONE.intersect(Interval::UNKNOWN).is_crossed());
    assert!(!Interval::exact(LN_ZERO).is_crossed());
}

#[test]
fn what_is_proved_of_rivals_holds_for_one_assignment_only() {
    let at_least = |lower| Interval { lower, upper: f64::INFINITY };
    let incumbent = Incumbent::default();
    incumbent.upper_bound(9.0);
    incumbent.solution(&[0], at_least(1.0));
    incumbent.rivals(&[1], Rivals { bound: 3.0, lead: 0.25 });
    assert_eq!(incumbent.best().regret, 8.0);
    incumbent.solution(&[1], at_least(2.0));
    assert_eq!(incumbent.best().regret, 1.0);
    incumbent.solution(&[1], Interval { lower: 4.0, upper: 6.0 });
    assert_eq!((incumbent.best().regret, incumbent.optimum().upper), (0.25, 6.25));
    incumbent.solution(&[2], at_least(5.0));
    assert_eq!(incumbent.best().regret, 1.25);
}
