use secateur_setup::{Addition, Error, Layer};
use serde_json::json;

use crate::machine::*;

const SETTINGS: &str = "project/.opencode/secateur.jsonc";

fn push(machine: &Machine) -> Result<Addition, Error> {
    Layer::Project(machine.path("project")).push(&["protect".into(), "tools".into()], &json!("a"))
}

#[test]
fn each_level_of_a_new_key_is_laid_out_like_its_neighbours() {
    let added = "{\n  \"protect\": {\n    \"tools\": [\n      \"a\"\n    ]\n  }\n}\n";
    for (before, after) in [
        ("", added.to_owned()),
        ("// mine", format!("// mine\n{added}")),
        (r#"{"protect": {"tools": ["b"]}}"#, r#"{"protect": {"tools": ["b", "a"]}}"#.to_owned()),
    ] {
        let machine = Machine::new(&[(SETTINGS, before)]);
        assert_eq!([(); 2].map(|()| push(&machine).unwrap()), [Addition::Added, Addition::Present]);
        assert_eq!(machine.read(SETTINGS), after);
    }
}

#[test]
fn a_file_of_another_shape_is_left_as_it_is() {
    for (text, reason) in
        [("[]", "it does not hold a JSON object"), (r#"{"protect": 1}"#, "what should hold `tools` is not an object")]
    {
        let machine = Machine::new(&[(SETTINGS, text)]);
        assert!(push(&machine).unwrap_err().to_string().contains(reason));
        assert_eq!(machine.read(SETTINGS), text);
    }
}
