//! `requests`: what each one sent, beside what it would have with nothing covered or compacted.

use anyhow::Result;
use secateur_core::session::{Miss, Sent};
use secateur_core::text::{count, thousands};
use secateur_core::transcript::Millis;
use serde::Serialize;

use super::Report;
use super::status::miss_text;
use crate::desk::Desk;
use crate::format::{local_time, table};

const MAX_ROWS: usize = 20;

/// In the provider's tokens.
#[derive(Serialize)]
pub struct Requests {
    sent: Option<Spread>,
    unmanaged: Option<Spread>,
    requests: Vec<Row>,
}

#[derive(Serialize)]
struct Spread {
    least: u32,
    mean: u32,
    peak: u32,
}

#[derive(Serialize)]
struct Row {
    number: u32,
    time: Millis,
    sent: u32,
    /// `None` until the provider has reported it.
    cached: Option<u32>,
    unmanaged: u32,
    rewritten: bool,
    miss: Option<Miss>,
}

impl Spread {
    fn of(sizes: impl ExactSizeIterator<Item = u32> + Clone) -> Option<Spread> {
        let mean = sizes.clone().map(u64::from).sum::<u64>().checked_div(sizes.len() as u64)? as u32;
        Some(Spread { least: sizes.clone().min()?, mean, peak: sizes.max()? })
    }
}

pub fn run(desk: &Desk) -> Result<Requests> {
    let row = |Sent { seq, time, predicted, usage, unmanaged, rewritten, miss, .. }| Row {
        number: seq,
        time,
        sent: predicted,
        cached: usage.map(|usage| usage.cache_read),
        unmanaged,
        rewritten,
        miss,
    };
    let requests: Vec<_> = desk.store.requests(desk.row.id)?.into_iter().map(row).collect();
    let sent = Spread::of(requests.iter().map(|row| row.sent));
    Ok(Requests { sent, unmanaged: Spread::of(requests.iter().map(|row| row.unmanaged)), requests })
}

impl Report for Requests {
    fn text(&self) -> String {
        let (Some(sent), Some(whole)) = (&self.sent, &self.unmanaged) else {
            return "This session has made no request of its own through Secateur.".to_owned();
        };
        let earlier = self.requests.len().saturating_sub(MAX_ROWS);
        let heading = ["Request", "Time", "Sent", "Whole", "Cached", "Cache lost to"].map(String::from).to_vec();
        let rows = self.requests[earlier..].iter().map(|row| {
            let cause = row.miss.map(miss_text).or(row.rewritten.then_some("a rewrite")).unwrap_or_default();
            let cached = row.cached.map(thousands).unwrap_or_default();
            vec![
                thousands(row.number),
                local_time(row.time),
                thousands(row.sent),
                thousands(row.unmanaged),
                cached,
                cause.to_owned(),
            ]
        });
        let spreads =
            [("Least", sent.least, whole.least), ("Mean", sent.mean, whole.mean), ("Peak", sent.peak, whole.peak)];
        let spreads =
            spreads.map(|(name, sent, whole)| vec![name.to_owned(), String::new(), thousands(sent), thousands(whole)]);
        let rows: Vec<_> = [heading].into_iter().chain(rows).chain(spreads).collect();
        let rest = if earlier > 0 {
            format!("\n`secateur requests --json` lists the first {} too.", thousands(earlier as u64))
        } else {
            String::new()
        };
        format!(
            "{}{}, in estimated tokens. Whole is with nothing covered or compacted.{rest}",
            table("rlrrrl", &rows),
            count(self.requests.len() as u64, "request")
        )
    }
}
