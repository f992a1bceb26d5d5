//! Numbers as reports show them.

use secateur_core::model::Unit;
use secateur_core::text::thousands;

pub fn amount(value: f64, unit: Unit) -> String {
    let sign = if value <= -0.00005 { "-" } else { "" };
    match unit {
        Unit::Dollars if value != 0.0 && value.abs() < 0.1 => format!("{sign}${:.4}", value.abs()),
        Unit::Dollars => format!("{sign}${:.2}", value.abs()),
        Unit::Tokens => format!("{} tokens", thousands(value.round() as i64)),
    }
}

pub fn percent(share: f64) -> String {
    format!("{}%", whole(share * 100.0))
}

/// Unlike `{:.0}`, it never gives `-0`.
fn whole(value: f64) -> i64 {
    value.round_ties_even() as i64
}

/// `950`, `12k`, `3.4M`.
pub(crate) fn rounded(value: f64) -> String {
    match value.abs() {
        999_950_000.0.. => format!("{:.1}B", value / 1e9),
        999_500.0.. => format!("{:.1}M", value / 1e6),
        999.5.. => format!("{:.0}k", value / 1e3),
        _ => whole(value).to_string(),
    }
}

/// `amount`, with tokens rounded.
pub fn brief_amount(value: f64, unit: Unit) -> String {
    if unit == Unit::Tokens { format!("{} tokens", rounded(value)) } else { amount(value, unit) }
}

/// Zero when there is no whole.
pub(crate) fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_neither_signs_a_zero_nor_outgrows_its_unit() {
        assert_eq!([-0.004, -0.02, 0.126].map(percent), ["0%", "-2%", "13%"]);
        assert_eq!([-0.3, 999.4, 999.6, 999_600.0, 999_960_000.0].map(rounded), ["0", "999", "1k", "1.0M", "1.0B"]);
    }
}
