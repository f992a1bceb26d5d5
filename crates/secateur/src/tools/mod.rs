//! Runs the model's tools. An error's text goes to the model, and says how to succeed.

pub mod context;
pub mod memory;
pub mod recall;
pub mod stub_guard;

use anyhow::{Context, Result, anyhow, bail};
use secateur_core::settings::Settings;
use secateur_core::tools;
use secateur_core::transcript::{Media, Millis};
use secateur_store::Store;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::desk::{self, Desk};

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

fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T> {
    serde_path_to_error::deserialize(arguments).map_err(|error| anyhow!("Wrong arguments: {error}"))
}
