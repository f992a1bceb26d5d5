//! Runs the model's tools. An error's text goes to the model, and says how to succeed.

mod context;
mod memory;
pub mod recall;
mod refs;
pub mod stub_guard;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use secateur_core::settings::Settings;
use secateur_core::tools;
use secateur_core::transcript::{Media, Millis};
use secateur_store::Store;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::desk::{self, Desk};

pub use context::erase_saved;

#[derive(Default)]
pub struct Reply {
    pub text: String,
    pub media: Vec<Media>,
    /// For the user.
    pub notice: Option<String>,
}

impl From<String> for Reply {
    fn from(text: String) -> Reply {
        Reply { text, ..Reply::default() }
    }
}

pub fn run(
    store: &Store,
    settings: &Settings,
    session: &str,
    tool: &str,
    arguments: &Value,
    now: Millis,
) -> Result<Reply> {
    if !tools::is_on(tool, settings) {
        bail!("The {tool} tool is switched off.");
    }
    desk::retrying(|| {
        let row = store.session(session)?.context("Secateur does not manage this session.")?;
        let mut desk = Desk::open(store, row, settings, now)?;
        match tool {
            _ if desk.session.state().off => bail!("Secateur is switched off in this session."),
            tools::RECALL => recall::run(&desk, &parse(arguments)?),
            tools::MEMORY => memory::run(&mut desk, parse(arguments)?).map(Reply::from),
            _ => context::run(&mut desk, parse(arguments)?),
        }
    })
}

/// Models quote numbers and lists, and leave the quotes off a text that is a number.
fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T> {
    let (mut arguments, mut first_errors) = (arguments.clone(), BTreeMap::new());
    loop {
        let error = match serde_path_to_error::deserialize(&arguments) {
            Ok(parsed) => return Ok(parsed),
            Err(error) => error,
        };
        let name = error.path().iter().next().map(ToString::to_string).unwrap_or_default();
        let mended = match arguments.get(&name).filter(|_| !first_errors.contains_key(&name)) {
            Some(Value::String(text)) => serde_json::from_str(text).ok(),
            Some(Value::Number(number)) => Some(number.to_string().into()),
            _ => None,
        };
        let error = first_errors.entry(name.clone()).or_insert(error);
        arguments[&name] = mended.with_context(|| format!("Wrong arguments: {error}"))?;
    }
}
