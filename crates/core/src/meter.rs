//! Predicts the provider's count of a prompt from our estimate of its history.
//!
//! The prediction is a line through two reported requests: the one with the least history, which shows
//! what the system prompt and the tools take, and the newest.

use serde::{Deserialize, Serialize};

/// Samples closer than this say more about noise than about the tokenizer.
const MIN_SPAN: u32 = 2_000;
/// A slope outside these bounds comes from a changed system prompt, or from a server that truncates.
const SLOPES: (f64, f64) = (0.6, 3.0);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meter {
    smallest: Option<Sample>,
    newest: Option<Sample>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Sample {
    estimate: u32,
    reported: u32,
}

/// `provider tokens = fixed + slope × estimate`
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub fixed: f64,
    pub slope: f64,
}

impl Meter {
    pub fn observe(&mut self, estimate: u32, reported: u32) {
        if reported == 0 {
            return;
        }
        let sample = Sample { estimate, reported };
        if self.smallest.is_none_or(|smallest| estimate <= smallest.estimate) {
            self.smallest = Some(sample);
        }
        self.newest = Some(sample);
    }

    /// `assumed_fixed` stands in for the system prompt and the tools until a request has been reported.
    pub fn scale(&self, assumed_fixed: u32) -> Scale {
        let (Some(smallest), Some(newest)) = (self.smallest, self.newest) else {
            return Scale { fixed: assumed_fixed.into(), slope: 1.0 };
        };
        let span = newest.estimate - smallest.estimate;
        let rise = f64::from(newest.reported) - f64::from(smallest.reported);
        let slope = if span < MIN_SPAN { 1.0 } else { (rise / f64::from(span)).clamp(SLOPES.0, SLOPES.1) };
        Scale { fixed: (f64::from(newest.reported) - slope * f64::from(newest.estimate)).max(0.0), slope }
    }
}

impl Scale {
    pub fn predict(self, estimate: u32) -> u32 {
        (self.fixed + self.slope * f64::from(estimate)).round() as u32
    }

    /// The estimate at which a prompt reaches `prompt_tokens`.
    pub fn room(self, prompt_tokens: u32) -> u32 {
        ((f64::from(prompt_tokens) - self.fixed) / self.slope) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn learns_a_denser_tokenizer_and_the_fixed_part() {
        let mut meter = Meter::default();
        meter.observe(100, 9_150);
        meter.observe(20_000, 39_000);
        let scale = meter.scale(0);
        assert_eq!((scale.predict(4_000), scale.room(24_000)), (15_000, 10_000));
    }

    #[test]
    fn a_server_that_stops_counting_does_not_hide_growth() {
        let mut meter = Meter::default();
        meter.observe(100, 4_096);
        meter.observe(50_000, 4_096);
        assert_eq!(meter.scale(0).predict(50_000), 30_000);
    }
}
