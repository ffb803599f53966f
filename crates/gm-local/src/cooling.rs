//! The lengths and temperatures of a series of annealing runs.
//!
//! No one range of temperatures suits all models, so it is learnt. Runs come in pairs of equal
//! length that deviate from the present range in opposite directions, and the range then moves
//! towards the better of the two.

use gm_core::Rng;
use rand::RngExt;

use crate::constants::{
    DEVIATION, FIRST_COOLING, FIRST_SWEEPS, LEARNING_RATE, LEAST_COOLING, MELTING_TEMPERATURE,
    QUENCH_SWEEPS, REHEATING_RANGE,
};

/// Hands out the temperature of each sweep.
pub struct CoolingSchedule {
    /// The logarithms of the first and the last temperature, and this run's deviation from them.
    range: [f64; 2],
    deviation: [f64; 2],
    /// The score of the first run of a pair, once it is over.
    to_beat: Option<f64>,
    length: f64,
    growth: f64,
    swept: usize,
}

impl CoolingSchedule {
    /// Runs that start near the temperature `hot`, each pair `growth` times as long as the last.
    pub fn new(hot: f64, growth: f64) -> Self {
        let range = [hot.ln(), hot.ln() - FIRST_COOLING];
        Self { range, deviation: [0.0; 2], to_beat: None, length: FIRST_SWEEPS, growth, swept: 0 }
    }

    /// The temperature of the next sweep.
    pub fn temperature(&self) -> f64 {
        let [hot, cold] = [0, 1].map(|end| self.range[end] + self.deviation[end]);
        let share = self.swept as f64 / self.length.floor();
        match self.swept {
            0 => MELTING_TEMPERATURE,
            _ if share < 1.0 => (hot + share * (cold - hot)).exp(),
            _ => 0.0,
        }
    }

    /// Whether the next sweep is a run's first.
    pub fn is_starting(&self) -> bool {
        self.swept == 0
    }

    /// Starts the next run at any temperature below the first range, and learns nothing.
    pub fn restart_anywhere(&mut self, rng: &mut Rng) {
        self.swept = 0;
        self.deviation = [rng.random_range(-REHEATING_RANGE..0.0); 2];
        self.length *= self.growth;
    }

    /// Counts a sweep, and tells whether it ended the run.
    pub fn advance(&mut self) -> bool {
        self.swept += 1;
        self.swept >= self.length as usize + QUENCH_SWEEPS
    }

    /// Starts the next run, after one that ended with `score`.
    pub fn restart(&mut self, score: f64, rng: &mut Rng) {
        self.swept = 0;
        let Some(to_beat) = self.to_beat.take() else {
            self.to_beat = Some(score);
            self.deviation = self.deviation.map(|deviation| -deviation);
            return;
        };
        let step = LEARNING_RATE * (f64::from(score > to_beat) - f64::from(score < to_beat));
        let [hot, cold] = [0, 1].map(|end| self.range[end] + step * self.deviation[end]);
        self.range = [hot, cold.min(hot - LEAST_COOLING)];
        self.deviation = [(); 2].map(|()| rng.random_range(-DEVIATION..DEVIATION));
        self.length *= self.growth;
    }
}
