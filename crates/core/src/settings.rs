//! What a user can set in `secateur.jsonc`. The doc comments become the JSON Schema's descriptions.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::prompts::Prompts;

macro_rules! sections {
    ($($(#[$meta:meta])* pub struct $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty = $default:expr,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    )*};
}

sections! {
    /// Settings for Secateur, a context manager for OpenCode.
    pub struct Settings {
        /// Off, Secateur adds no tools, changes no request and writes nothing.
        enabled: bool = true,
        mode: Mode = Mode::Auto,
        /// The newest steps, which are sent untouched as long as the window has room for them.
        #[schemars(range(min = 1, max = 100))]
        tail_steps: u32 = 5,
        /// A history smaller than this many tokens is folded only when the window demands it.
        min_history_tokens: u32 = 20_000,
        /// Scales how much of the older work stays in the prompt. Higher costs more and re-reads less.
        #[schemars(range(min = 0.1, max = 10.0))]
        working_set: f64 = 1.0,
        /// In `window` mode, the most tokens of history behind the checkpoint.
        #[schemars(range(min = 2_000))]
        window_tokens: u32 = 40_000,
        /// The cap on the model's memory, in tokens, project facts included.
        memory_tokens: u32 = 4_000,
        /// The budget that all summaries share, in tokens.
        summary_tokens: u32 = 6_000,
        /// The budget that all pins share, in tokens.
        pin_tokens: u32 = 20_000,
        /// How many characters of your earlier messages stay in the prompt.
        #[schemars(range(min = 20_000))]
        user_words_chars: u32 = 20_000,
        /// The most images and other media in one request.
        #[schemars(range(min = 1))]
        max_images: u32 = 20,
        /// The most bytes of history in one request, media included.
        #[schemars(range(min = 100_000))]
        max_request_bytes: u64 = 16_000_000,
        protect: Protect = Protect::default(),
        edits: EditLimits = EditLimits::default(),
        /// Of two calls with the same arguments, only one keeps its result.
        duplicates: Strategy = Strategy::default(),
        /// A step whose calls all failed is folded into a line that keeps the error.
        failures: Strategy = Strategy::default(),
        nudges: Nudges = Nudges::default(),
        /// Tell the model to change course once a call has failed this many times in a row, in one turn and with the
        /// same error. Below 2, it is never told.
        loop_guard: u32 = 3,
        tools: Tools = Tools::default(),
        /// Manage subagents' sessions too.
        subagents: bool = true,
        /// Let a subagent recall from the session that started it.
        parent_archive: bool = true,
        notices: Notices = Notices::Minimal,
        /// Show the gauge on OpenCode's prompt line.
        gauge: bool = true,
        /// Show the card in OpenCode's sidebar.
        sidebar: bool = true,
        jump_summary: JumpSummary = JumpSummary::Ask,
        /// The tree's keys, by command name: `{"open": "ctrl+t", "up": "k,up", "copy": "none"}`.
        keys: BTreeMap<String, String> = BTreeMap::new(),
        /// Rules that a session starts with as its constraints, which open every checkpoint.
        constraints: Vec<String> = Vec::new(),
        /// The tools whose slash commands go on working, under their old names.
        aliases: Vec<Alias> = Vec::new(),
        /// Log each decision, without any transcript text, to `debug.log` in the data directory.
        debug: bool = false,
        /// `provider/model` for `compress`, `classify` and `focus`. Without one, the session's model does them.
        helper_model: Option<String> = None,
        /// Overrides for models. A key is `provider/model`, a model's id, either with `#variant`, `provider` or `*`;
        /// the most exact wins.
        models: BTreeMap<String, ModelSettings> = BTreeMap::new(),
        /// Named sets of settings, which a model or a session can take. Each key replaces the one of the same name.
        profiles: BTreeMap<String, Profile> = BTreeMap::new(),
        /// The profile of a session whose model has none.
        default_profile: Option<String> = None,
        #[serde(skip)]
        prompts: Prompts = Prompts::default(),
    }

    /// What neither the planner, the model nor a bulk command covers.
    pub struct Protect {
        /// How many of the newest turns.
        turns: u32 = 0,
        /// Tool names, or globs of them.
        tools: Vec<String> = Vec::new(),
        /// Globs of the files that calls read or change.
        files: Vec<String> = Vec::new(),
    }

    /// Limits on the model's edits to its context.
    pub struct EditLimits {
        permission: Permission = Permission::Allow,
        /// The most edits in one step.
        #[schemars(range(min = 1))]
        per_step: u32 = 10,
        /// The largest share of the history's tokens that it may hide without a summary.
        #[schemars(range(min = 0.0, max = 1.0))]
        max_hidden_share: f64 = 0.7,
        /// A summary is refused if it has less than this share of the tokens that it stands for.
        #[schemars(range(min = 0.0, max = 0.5))]
        min_summary_share: f64 = 0.0,
    }

    pub struct Strategy {
        /// Whether it applies.
        enabled: bool = true,
        /// How many steps old a call has to be. The tail is never touched.
        after_steps: u32 = 5,
        /// Tool names, or globs of them, that it leaves alone.
        protected_tools: Vec<String> = Vec::new(),
    }

    /// When the model is asked to summarise: in `guided` mode, and in `auto` if folds leave the prompt crowded.
    pub struct Nudges {
        /// From this prompt size on, at the start of a turn and in long turns.
        min: Limit = Limit::Percent(Percent(45.0)),
        /// From this prompt size on, insistently.
        max: Limit = Limit::Percent(Percent(55.0)),
        /// The fewest messages between two nudges. It doubles with each one that is ignored.
        #[schemars(range(min = 1))]
        frequency: u32 = 5,
        /// How many steps make a turn long.
        iterations: u32 = 15,
        force: Force = Force::Soft,
    }

    /// The model's tools. One that is off costs nothing and writes nothing.
    pub struct Tools {
        /// Searches and reads what is covered.
        recall: bool = true,
        /// Keeps notes that outlast folding.
        memory: bool = true,
        /// Edits the model's own context.
        context: bool = true,
    }

    /// What to assume of a model, in place of what OpenCode lists for it.
    pub struct ModelSettings {
        billing: Option<Billing> = None,
        /// The largest prompt to send, in tokens, if less than OpenCode allows.
        #[schemars(range(min = 4_000))]
        window: Option<u32> = None,
        /// How long the provider keeps an unused prompt cache.
        cache_minutes: Option<u32> = None,
        /// The profile that its sessions take.
        profile: Option<String> = None,
        /// Replaces `nudges.min`.
        nudge_min: Option<Limit> = None,
        /// Replaces `nudges.max`.
        nudge_max: Option<Limit> = None,
    }

    /// Each key replaces the setting of the same name.
    pub struct Profile {
        mode: Option<Mode> = None,
        #[schemars(range(min = 1, max = 100))]
        tail_steps: Option<u32> = None,
        min_history_tokens: Option<u32> = None,
        #[schemars(range(min = 0.1, max = 10.0))]
        working_set: Option<f64> = None,
        #[schemars(range(min = 2_000))]
        window_tokens: Option<u32> = None,
        memory_tokens: Option<u32> = None,
        summary_tokens: Option<u32> = None,
        pin_tokens: Option<u32> = None,
        parent_archive: Option<bool> = None,
    }
}

macro_rules! choices {
    ($($(#[$meta:meta])* pub enum $name:ident { $($body:tt)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "lowercase")]
        pub enum $name { $($body)* }
    )*};
}

choices! {
    /// Who covers.
    pub enum Mode {
        /// The planner, whenever it pays.
        Auto,
        /// The model, when it is nudged.
        Guided,
        /// A fixed window of tokens behind the model's memory.
        Window,
        /// You. OpenCode's compaction is the backstop.
        Manual,
    }

    /// What a request costs you.
    pub enum Billing {
        /// Money or quota by the token.
        Tokens,
        /// A flat price by the request, so only the window calls for a rewrite.
        Requests,
        /// Prefill time on your own server.
        Local,
    }

    /// Whether the model may edit its context.
    pub enum Permission {
        Allow,
        /// Its edits wait for `/context approve`.
        Ask,
        /// It does not get the `context` tool.
        Deny,
    }

    /// Whether a jump in the tree offers to summarise the turns that it leaves behind.
    pub enum JumpSummary {
        Ask,
        Never,
    }

    /// A tool whose slash commands go on working.
    pub enum Alias {
        Acp,
        Dcp,
        Ctree,
        Contextos,
        Frankencode,
    }

    /// How a nudge between the two limits is worded.
    pub enum Force {
        Soft,
        Strong,
    }

    /// What you are shown when the context changes. The model sees none of it. Warnings and requests for approval always show.
    pub enum Notices {
        Off,
        Minimal,
        /// With prices, and the text of each summary.
        Detailed,
    }
}

/// A number of tokens, or a share of the model's window such as "45%".
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number of tokens, or a percentage such as \"45%\"")]
pub enum Limit {
    Tokens(u32),
    Percent(#[schemars(with = "String", regex(pattern = r"^\d+(\.\d+)? ?%$"))] Percent),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Percent(f64);

impl TryFrom<String> for Percent {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Percent, Self::Error> {
        let number = text.strip_suffix('%').and_then(|number| number.trim().parse().ok());
        number.filter(|number| (0.0..=100.0).contains(number)).map(Percent).ok_or("expected a percentage")
    }
}

impl From<Percent> for String {
    fn from(Percent(number): Percent) -> String {
        format!("{number}%")
    }
}

impl Limit {
    pub fn tokens(self, window: u32) -> u32 {
        match self {
            Limit::Tokens(tokens) => tokens,
            Limit::Percent(Percent(percent)) => (f64::from(window) * percent / 100.0) as u32,
        }
    }
}

/// The profile name that stands for the settings as they are.
pub const BASE_PROFILE: &str = "base";

/// What the keys of `models` can match.
#[derive(Clone, Copy)]
pub struct ModelKey<'a> {
    /// `provider/id`
    pub name: &'a str,
    pub variant: Option<&'a str>,
}

impl Settings {
    pub fn for_model(&self, ModelKey { name, variant }: ModelKey) -> ModelSettings {
        let (provider, id) = name.split_once('/').unwrap_or(("", name));
        let of_variant = [name, id].into_iter().filter_map(|key| self.models.get(&format!("{key}#{}", variant?)));
        let matching = of_variant.chain([name, id, provider, "*"].into_iter().filter_map(|key| self.models.get(key)));
        matching.fold(ModelSettings::default(), |exact, wider| ModelSettings {
            billing: exact.billing.or(wider.billing),
            window: exact.window.or(wider.window),
            cache_minutes: exact.cache_minutes.or(wider.cache_minutes),
            profile: exact.profile.or_else(|| wider.profile.clone()),
            nudge_min: exact.nudge_min.or(wider.nudge_min),
            nudge_max: exact.nudge_max.or(wider.nudge_max),
        })
    }

    /// What `profile` can be given.
    pub fn profile_choices(&self) -> Vec<String> {
        ["auto", BASE_PROFILE].into_iter().map(str::to_owned).chain(self.profiles.keys().cloned()).collect()
    }

    /// The name of the profile in force, and how it was chosen.
    pub fn profile_for(&self, model: ModelKey, pinned: Option<&str>) -> (String, &'static str) {
        let choices = [
            (pinned.map(str::to_owned), "pinned"),
            (self.for_model(model).profile, "for this model"),
            (self.default_profile.clone(), "the default"),
        ];
        let mut known = choices.into_iter().filter_map(|(name, how)| Some((name?, how)));
        known
            .find(|(name, _)| name == BASE_PROFILE || self.profiles.contains_key(name))
            .unwrap_or((BASE_PROFILE.to_owned(), "the default"))
    }

    /// The settings for one session: its profile's, with `manual` as the user has switched it.
    pub fn for_session(&self, model: ModelKey, pinned: Option<&str>, manual: Option<bool>) -> Cow<'_, Settings> {
        let mut settings = Cow::Borrowed(self);
        if let Some(profile) = self.profiles.get(&self.profile_for(model, pinned).0) {
            macro_rules! take {
                ($($key:ident),*) => { $(settings.to_mut().$key = profile.$key.unwrap_or(self.$key);)* };
            }
            take!(
                mode,
                tail_steps,
                min_history_tokens,
                working_set,
                window_tokens,
                memory_tokens,
                summary_tokens,
                pin_tokens,
                parent_archive
            );
        }
        match (manual, settings.mode) {
            (Some(true), _) => settings.to_mut().mode = Mode::Manual,
            (Some(false), Mode::Manual) => settings.to_mut().mode = Mode::Auto,
            _ => {}
        }
        settings
    }

    /// Mistakes that no single key shows.
    pub fn inconsistencies(&self) -> Vec<String> {
        let named = self.models.values().filter_map(|model| model.profile.as_ref()).chain(&self.default_profile);
        let missing = named.filter(|name| *name != BASE_PROFILE && !self.profiles.contains_key(*name));
        let globs = [
            &self.protect.tools,
            &self.protect.files,
            &self.duplicates.protected_tools,
            &self.failures.protected_tools,
        ];
        let broken = globs.into_iter().flatten().filter_map(|glob| crate::globs::glob_error(glob));
        let helper = self.helper_model.iter().filter(|name| !name.contains('/'));
        let helper = helper.map(|name| format!("helperModel: expected provider/model, found {name:?}"));
        missing.map(|name| format!("no profile is named {name:?}")).chain(broken).chain(helper).collect()
    }
}
