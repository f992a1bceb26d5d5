//! When the work happened, in the user's time zone.

use std::collections::BTreeMap;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use secateur_core::transcript::Millis;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Visuals {
    /// Messages by weekday, from Monday, and by hour.
    pub heatmap: [[u32; 24]; 7],
    /// Only the days with a message.
    pub daily_activity: Vec<Day>,
    pub satisfaction_trend: Vec<Week>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Day {
    pub date: String,
    pub messages: u32,
}

/// The sessions that ended in a week, and how many of them are inferred to have achieved their aim.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Week {
    pub monday: String,
    pub sessions: u32,
    pub achieved: u32,
}

impl Visuals {
    pub(super) fn new(digests: &[Digest], zone: &TimeZone) -> Visuals {
        let local = |time: Millis| Timestamp::from_millisecond(time).ok().map(|time| zone.to_datetime(time));
        let weekday = |time: DateTime| time.weekday().to_monday_zero_offset();
        let mut heatmap = [[0; 24]; 7];
        let mut days: BTreeMap<Date, u32> = BTreeMap::new();
        let mut weeks: BTreeMap<Date, Week> = BTreeMap::new();
        for digest in digests {
            for time in digest.times.iter().copied().filter_map(local) {
                heatmap[weekday(time) as usize][time.hour() as usize] += 1;
                *days.entry(time.date()).or_default() += 1;
            }
            if let Some(end) = digest.session.updated.and_then(local) {
                let monday = end.date().saturating_sub(weekday(end).days());
                let week = weeks.entry(monday).or_insert(Week { monday: monday.to_string(), sessions: 0, achieved: 0 });
                week.sessions += 1;
                week.achieved += u32::from(digest.session.is_achieved());
            }
        }
        Visuals {
            heatmap,
            daily_activity: days.into_iter().map(|(date, messages)| Day { date: date.to_string(), messages }).collect(),
            satisfaction_trend: weeks.into_values().collect(),
        }
    }
}
