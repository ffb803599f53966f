//! What an incumbent makes of bounds that cross.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gm_core::{Incumbent, Interval, LN_ZERO, Model, Progress};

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
