//! Every command of the tree, with its name in the settings and its default keys.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Move,
    Fold,
    Act,
    Views,
}

pub struct Entry {
    pub command: Command,
    pub name: &'static str,
    pub keys: &'static str,
    pub group: Group,
    /// For the footer.
    pub verb: &'static str,
    /// For the help, where the verb does not say enough.
    pub about: &'static str,
}

macro_rules! table {
    ($($group:ident { $($command:ident $name:literal $keys:literal $verb:literal $about:literal;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command { $($($command,)*)* }

        pub const TABLE: &[Entry] = &[$($(
            Entry { command: Command::$command, name: $name, keys: $keys, group: Group::$group, verb: $verb, about: $about },
        )*)*];
    };
}

table! {
    Act {
        Go "go" "enter" "go" "fork at this row, or switch to this branch";
        Branch "branch" "gb" "branch" "a named branch from this row";
        Merge "merge" "gm" "merge" "squash, discard or hold a tournament";
        Crop "crop" "c" "crop" "mark things, and see the price before they go";
        Mark "mark" "space" "mark" "twice for a protected result";
        Auto "auto" "a" "auto-mark" "every large, old, unprotected result";
        CropToggleMode "crop_toggle_mode" "t" "results⇄turns" "what a mark takes";
        Pin "pin" "p" "pin" "keep this row through folds, or unpin it";
        Restore "restore" "r" "restore" "bring this row back into the prompt";
        Undo "undo" "u,x" "undo" "your last crop, pin, branch, merge or summary";
        Redo "redo" "ctrl+r" "redo" "";
        Label "label" "m" "label" "name this message";
        Copy "copy" "y" "copy" "this row's whole text";
        Export "export" "ge" "export" "write the decisions to a file";
        Back "back" "q,escape" "back" "leave a mode, a panel, a search or the tree";
        Open "open" "ctrl+q" "open" "the tree, from OpenCode's prompt";
    }
    Views {
        Inspector "inspector" "i" "inspector" "the row in full, beside the tree";
        InspectorFull "inspector_full" "I" "full screen" "the inspector, over the whole screen";
        InspectorUp "inspector_up" "pageup" "scroll up" "the inspector or the help";
        InspectorDown "inspector_down" "pagedown" "scroll down" "";
        Request "request" "gr" "request" "the next request, as the model will get it";
        Consumers "consumers" "gs" "consumers" "what fills the prompt";
        Decisions "decisions" "gd" "decisions" "the records that merges and jumps have left";
        Panel "panel" "gp" "panel" "budgets, archived turns, threads and edits";
        ModeDuration "mode_duration" "g1,1" "lanes by time" "the timeline, by duration";
        ModeTurns "mode_turns" "g2,2" "lanes by event" "the timeline, one cell for each event";
        LanesOff "lanes_off" "g0,0" "lanes off" "";
        FilterPick "filter_pick" "gf" "filter" "choose which rows show";
        FilterPrev "filter_prev" "gF" "previous filter" "";
        Search "search" "/" "search" "filter the rows as you type";
        SearchNext "search_next" "n" "next match" "";
        SearchPrev "search_prev" "N" "previous match" "";
        Help "help" "?" "help" "";
    }
    Move {
        Up "up" "k,up" "up" "";
        Down "down" "j,down" "down" "";
        PageUp "page_up" "ctrl+b" "page up" "";
        PageDown "page_down" "ctrl+f" "page down" "";
        HalfUp "half_up" "ctrl+u" "half a page up" "";
        HalfDown "half_down" "ctrl+d" "half a page down" "";
        First "first" "gg,home" "first row" "";
        Last "last" "G,end" "last row" "";
        ScreenTop "screen_top" "H" "top of the screen" "";
        ScreenMiddle "screen_middle" "M" "middle" "";
        ScreenBottom "screen_bottom" "L" "bottom" "";
        PrevTurn "prev_turn" "{" "previous turn" "";
        NextTurn "next_turn" "}" "next turn" "";
        PrevBranch "prev_branch" "[[,[" "previous branch" "";
        NextBranch "next_branch" "]],]" "next branch" "";
    }
    Fold {
        Fold "fold" "left,h" "collapse a branch" "";
        Unfold "unfold" "right,l" "expand a branch or a turn" "";
        Toggle "toggle" "tab" "toggle a branch" "";
        FoldToggle "fold_toggle" "za" "toggle a turn" "";
        FoldOpen "fold_open" "zo" "open it" "";
        FoldClose "fold_close" "zc" "close it" "";
        FoldOpenAll "fold_open_all" "zr" "open all" "";
        FoldCloseAll "fold_close_all" "zm" "close all" "";
        NextFold "next_fold" "zj" "next closed turn" "";
        PrevFold "prev_fold" "zk" "previous closed turn" "";
    }
}

impl Command {
    pub fn entry(self) -> &'static Entry {
        &TABLE[self as usize]
    }
}
