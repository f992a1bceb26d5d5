//! Finds the session for a command that also works on one that Secateur never managed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use secateur_core::session::Session;
use secateur_core::transcript::Recording;
use secateur_opencode::database::{Database, SessionRow};
use secateur_opencode::export;
use secateur_store::Store;

use crate::config;
use crate::place::{self, Place, host_database};
use crate::survival::Brief;

#[derive(clap::Args)]
pub struct Subject {
    /// The session's id in OpenCode [default: this project's newest]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Read the session from an export instead; of several, the newest
    #[arg(long, value_name = "EXPORT", num_args = 1.., conflicts_with = "session")]
    file: Vec<PathBuf>,
}

/// An error names the file as the user did.
pub fn read_export(directory: &Path, file: &Path) -> Result<Recording> {
    export::read(&directory.join(file)).map_err(|error| anyhow!("{}: {error}", file.display()))
}

/// The export whose session was active last, if any are given.
pub fn newest_export(place: &Place, files: &[PathBuf]) -> Result<Option<Recording>> {
    let active = |recording: &Recording| recording.messages.iter().filter_map(|message| message.header.time).max();
    files.iter().try_fold(None, |newest: Option<Recording>, file| {
        Ok(newest.into_iter().chain([read_export(&place.directory, file)?]).max_by_key(active))
    })
}

/// The host's record of one project.
pub struct HostSessions {
    pub database: Database,
    /// Newest first, without those of subagents.
    pub rows: Vec<SessionRow>,
}

impl HostSessions {
    pub fn read(place: &Place) -> Result<Option<HostSessions>> {
        let Some(database) = Database::open_existing(&host_database(&place.paths))? else {
            return Ok(None);
        };
        let project = config::project(&place.directory.to_string_lossy());
        let mut rows = database.sessions()?;
        rows.retain(|row| {
            row.parent.is_none()
                && Path::new(&row.directory).starts_with(&project)
                && config::project(&row.directory) == project
        });
        Ok(Some(HostSessions { database, rows }))
    }
}

impl Subject {
    pub fn is_named(&self) -> bool {
        self.session.is_some() || !self.file.is_empty()
    }

    /// Secateur's own record comes first, since only it has the memory. `current` is where the command was typed.
    pub fn brief(&self, place: &Place, current: Option<&str>) -> Result<Option<Brief>> {
        let now = place::now();
        let of_recording = |recording: Recording| {
            let mut session = Session::default();
            recording.messages.into_iter().for_each(|message| session.push(message));
            Brief::of(&recording.id, &session, now)
        };
        if let Some(recording) = newest_export(place, &self.file)? {
            return Ok(Some(of_recording(recording)));
        }
        let named = self.session.as_deref().or(current);
        let own = || {
            let Some(store) = place.store()? else { return Ok(None) };
            let row =
                named.map_or_else(|| Ok(newest_session(&store, &place.directory).ok()), |id| store.session(id))?;
            row.map(|row| Ok(Brief::of(&row.alias, &store.resume(&row, &store.journal(row.id)?)?, now))).transpose()
        };
        // The crash that calls for a rescue may have damaged our store, and the host's record is still worth having.
        let own: secateur_store::Result<_> = own();
        if let Ok(Some(brief)) = own {
            return Ok(Some(brief));
        }
        if let Some(HostSessions { database, rows }) = HostSessions::read(place)? {
            for row in rows.iter().filter(|row| named.is_none_or(|id| id == row.id)) {
                let recording = database.recording(row)?;
                if !recording.messages.is_empty() {
                    return Ok(Some(of_recording(recording)));
                }
            }
        }
        own?;
        match &self.session {
            Some(id) => bail!("this project has no session named {id}"),
            None => Ok(None),
        }
    }
}

pub fn newest_session(store: &Store, directory: &Path) -> Result<secateur_store::SessionRow> {
    let mut rows =
        directory.ancestors().filter_map(|directory| store.newest_session(&directory.to_string_lossy()).transpose());
    rows.next().transpose()?.with_context(|| {
        format!("no session has run with Secateur in {}; name one with --session", directory.display())
    })
}
