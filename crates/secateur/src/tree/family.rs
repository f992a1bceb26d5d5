//! A session with its ancestors and all their forks.

use anyhow::Result;
use secateur_core::branch::{Landed, Status};
use secateur_core::branching::Branching;
use secateur_core::journal::Operation;
use secateur_core::state::State;
use secateur_store::{SessionRow, Store};

use super::HostRecord;

const TRUNK: &str = "trunk";

pub struct Family {
    /// A parent comes before its forks.
    pub members: Vec<Member>,
    /// The session that was asked about.
    pub here: usize,
}

pub struct Member {
    pub row: SessionRow,
    pub name: String,
    pub parent: Option<usize>,
    /// How many of its messages are its parent's.
    pub shared: u32,
    pub status: Status,
    pub branching: Branching,
    journal: Vec<Operation>,
    /// The operations up to this one are its parent's.
    forked: Option<u32>,
}

impl Member {
    fn load(store: &Store, row: SessionRow) -> Result<Member> {
        let journal = store.journal(row.id)?;
        let branching = State::of(&journal).branching;
        let name = branching.opening.as_ref().map_or(TRUNK, |opening| &opening.name).to_owned();
        Ok(Member { row, name, parent: None, shared: 0, status: Status::Open, branching, journal, forked: None })
    }

    /// The records that landed in this session, as opposed to an ancestor.
    pub fn own_records(&self) -> impl Iterator<Item = &Landed> {
        self.branching.records.iter().filter(|landed| Some(landed.seq) > self.forked)
    }
}

impl Family {
    pub fn of(store: &Store, host: &HostRecord, row: &SessionRow) -> Result<Family> {
        let mut root = row.clone();
        // An original is always stored before its fork, so this ends.
        while let Some(parent) = store.original_of(root.id)?.filter(|parent| parent.id < root.id) {
            root = parent;
        }
        let mut members = vec![Member::load(store, root)?];
        let mut at = 0;
        while let Some(parent) = members.get(at) {
            let mut forks = Vec::new();
            for alias in store.forks_of(&parent.row.alias)? {
                let Some(row) = store.session(&alias)?.filter(|fork| fork.id > parent.row.id) else { continue };
                let mut fork = Member::load(store, row)?;
                let Some(origin) = fork.branching.origin_in(&parent.row.alias) else { continue };
                fork.forked = Some(origin.seq);
                fork.shared = origin.still_shared([&parent.journal, &fork.journal]);
                fork.status = fork.branching.status(&alias, &parent.branching);
                if fork.branching.opening.is_none() {
                    fork.name = host.title(&alias).unwrap_or(&alias).to_owned();
                }
                forks.push(Member { parent: Some(at), ..fork });
            }
            members.extend(forks);
            at += 1;
        }
        Ok(match members.iter().position(|member| member.row.id == row.id) {
            Some(here) => Family { members, here },
            None => Family { members: vec![Member::load(store, row.clone())?], here: 0 },
        })
    }

    pub fn current(&self) -> &Member {
        &self.members[self.here]
    }

    pub fn parent(&self) -> Option<&Member> {
        Some(&self.members[self.current().parent?])
    }

    /// The other open branches that start where the current one does.
    pub fn rivals(&self) -> impl Iterator<Item = &Member> {
        let here = self.current();
        self.members.iter().filter(move |other| {
            other.row.id != here.row.id
                && other.parent.is_some()
                && (other.parent, other.shared, other.status) == (here.parent, here.shared, Status::Open)
        })
    }

    /// How many messages the current session has in common with a member. With itself, there is no limit.
    pub fn in_common(&self, other: usize) -> u32 {
        let (mut ends, mut common) = ([self.here, other], u32::MAX);
        while ends[0] != ends[1] {
            let later = &mut ends[usize::from(ends[1] > ends[0])];
            common = common.min(self.members[*later].shared);
            *later = self.members[*later].parent.unwrap_or(0);
        }
        common
    }
}
