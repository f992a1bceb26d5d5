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
    format!("{:.0}%", share * 100.0)
}

/// `950`, `12k`, `3.4M`.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        1e9.. => format!("{:.1}B", value / 1e9),
        999_500.0.. => format!("{:.1}M", value / 1e6),
        1e3.. => format!("{:.0}k", value / 1e3),
        _ => format!("{value:.0}"),
    }
}

/// `amount`, with tokens rounded.
pub fn brief_amount(value: f64, unit: Unit) -> String {
    if unit == Unit::Tokens { format!("{} tokens", rounded(value)) } else { amount(value, unit) }
}

/// Zero when there is no whole.
pub fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}
