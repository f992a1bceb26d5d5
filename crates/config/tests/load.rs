use std::collections::BTreeMap;
use std::fs;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use secateur_config::{Loaded, Problem, jsonc, load, schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Settings {
    #[schemars(range(min = 1, max = 100))]
    tail_steps: u32,
    #[schemars(range(min = 0.1, max = 10.0))]
    working_set: f64,
    protect: Vec<String>,
    price: Option<Price>,
    models: BTreeMap<String, Model>,
}

impl Default for Settings {
    fn default() -> Self {
        let local = Model { billing: Some(Billing::Local), window: None };
        Self {
            tail_steps: 5,
            working_set: 1.0,
            protect: vec![],
            price: None,
            models: [("ollama".into(), local)].into(),
        }
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Model {
    billing: Option<Billing>,
    #[schemars(range(min = 4_000))]
    window: Option<u32>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Price {
    input: f64,
    output: f64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Billing {
    /// By the token.
    Tokens,
    Requests,
    Local,
}

/// Loads the texts as `0.jsonc`, `1.jsonc` and so on. The problems name them without their directory.
fn layered(texts: &[impl AsRef<[u8]>], options: Option<Value>) -> (Settings, Vec<String>) {
    let dir = tempfile::tempdir().unwrap();
    let files: Vec<_> = (0..texts.len()).map(|index| dir.path().join(format!("{index}.jsonc"))).collect();
    files.iter().zip(texts).for_each(|(file, text)| fs::write(file, text).unwrap());
    let Loaded { value, problems } = load(&files, options.as_ref());
    let prefix = dir.path().join("").display().to_string();
    (value, problems.iter().map(|problem| problem.to_string().replace(&prefix, "")).collect())
}

/// The text has one mistake, and sets nothing else.
#[track_caller]
fn assert_refused(text: &str, message: &str) {
    assert_eq!(layered(&[text], None), (Settings::default(), vec![format!("0.jsonc: {message}")]));
}

#[test]
fn later_layers_win_and_objects_merge() {
    let global = r#"{"tailSteps": 7, "workingSet": 2, "protect": ["a"], "models": {"ollama": {"window": 8000}}}"#;
    let project = r#"{"tailSteps": 8, "protect": ["b"], "models": {"x": {"window": 9000}}}"#;
    let (settings, problems) = layered(&[global, project], Some(json!({"tailSteps": 9})));
    assert_eq!(problems, [""; 0]);
    assert_eq!((settings.tail_steps, settings.working_set, settings.protect), (9, 2.0, vec!["b".to_owned()]));
    assert_eq!(settings.models["ollama"], Model { billing: Some(Billing::Local), window: Some(8000) });
    assert_eq!(settings.models["x"].window, Some(9000));
}

#[test]
fn null_unsets_an_optional_setting() {
    let (settings, problems) = layered(&[r#"{"models": {"ollama": {"billing": null}}}"#], None);
    assert_eq!((&settings.models["ollama"], problems.len()), (&Model::default(), 0));
}

#[test]
fn a_mistake_costs_only_its_own_key() {
    let upper = r#"{"tailSteps": 0, "protect": ["a", 1, "b"], "models": {"x": {"window": 5, "billing": "local"}}}"#;
    let (settings, problems) = layered(&[r#"{"tailSteps": 7}"#, upper], None);
    assert_eq!((settings.tail_steps, settings.protect.join(" ")), (7, "a b".to_owned()));
    assert_eq!(settings.models["x"], Model { billing: Some(Billing::Local), window: None });
    assert_eq!(
        problems,
        [
            "1.jsonc: tailSteps: expected a whole number from 1 to 100, found 0",
            "1.jsonc: protect[1]: expected a string, found 1",
            "1.jsonc: models.x.window: expected a whole number of at least 4000, found 5",
        ]
    );
}

#[test]
fn unknown_keys_name_the_nearest_valid_one() {
    assert_refused(r#"{"tailStep": 3}"#, "tailStep: unknown key; did you mean tailSteps?");
    assert_refused(r#"{"TAIL_STEPS": 3}"#, "TAIL_STEPS: unknown key; did you mean tailSteps?");
    assert_refused(r#"{"modes_on": 3}"#, "modes_on: unknown key; the nearest valid one is models");
    assert_refused(
        r#"{"models": {"ollama": {"widnow": 1}}}"#,
        "models.ollama.widnow: unknown key; did you mean window?",
    );
}

#[test]
fn a_key_from_another_depth_is_pointed_to() {
    assert_refused(
        r#"{"price.input": 1}"#,
        r#""price.input": a dot stands for nesting; write "price": { "input": … }"#,
    );
    assert_refused(r#"{"window": 8000}"#, "window: unknown key here; did you mean models.*.window?");
    assert_refused(
        r#"{"models": {"ollama": {"tailSteps": 3}}}"#,
        "models.ollama.tailSteps: unknown key here; did you mean tailSteps?",
    );
    assert_refused(
        r#"{"models": {"window": 8000}}"#,
        "models.window: expected an object, found 8000; did you mean models.*.window?",
    );
}

#[test]
fn wrong_values_say_what_was_expected() {
    assert_refused(r#"{"tailSteps": "3"}"#, r#"tailSteps: expected a whole number from 1 to 100, found "3""#);
    assert_refused(r#"{"tailSteps": 2.5}"#, "tailSteps: expected a whole number from 1 to 100, found 2.5");
    assert_refused(r#"{"tailSteps": null}"#, "tailSteps: expected a whole number from 1 to 100, found null");
    assert_refused(r#"{"workingSet": 11}"#, "workingSet: expected a number from 0.1 to 10, found 11");
    assert_refused(r#"{"models": []}"#, "models: expected an object, found a list");
    assert_refused(r#"{"models": {"a/b.1": 1}}"#, r#"models."a/b.1": expected an object, found 1"#);
    assert_refused(r#"{"price": {"input": 1}}"#, "price: missing field `output`");
    assert_refused(
        r#"{"models": {"ollama": {"billing": "Token"}}}"#,
        r#"models.ollama.billing: expected "requests", "local" or "tokens", found "Token"; did you mean "tokens"?"#,
    );
    assert_refused(
        r#"{"models": {"ollama": {"window": 5000000000}}}"#,
        "models.ollama.window: invalid value: integer `5000000000`, expected u32",
    );
}

#[test]
fn whole_numbers_may_be_written_as_floats() {
    let (settings, problems) = layered(&[r#"{"tailSteps": 3.0, "models": {"x": {"window": 2e4}}}"#], None);
    assert_eq!((settings.tail_steps, settings.models["x"].window, problems.len()), (3, Some(20_000), 0));
}

#[test]
fn a_broken_file_is_skipped_with_its_position() {
    let (settings, problems) = layered(&["{\n  \"tailSteps\": 7\n  \"protect\": []\n}", r#"{"workingSet": 2}"#], None);
    assert_eq!((settings.tail_steps, settings.working_set), (5, 2.0));
    assert_eq!(problems, ["0.jsonc: line 2, column 17: expected comma; none of its settings apply"]);
    assert_refused("[1]", "expected an object, found a list; none of its settings apply");
}

#[test]
fn options_are_named_as_the_source() {
    let (_, problems) = layered(&[""], Some(json!({"tailStep": 1})));
    assert_eq!(problems, ["plugin options: tailStep: unknown key; did you mean tailSteps?"]);
}

#[test]
fn files_load_as_editors_save_them() {
    let text = "// é\r\n{ \"$schema\": \"x\", /* note */ \"tailSteps\": 7,\r\n}\r\n";
    let marked = format!("\u{feff}{text}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let latin1 = text.chars().map(|c| c as u8).collect();
    for bytes in [text.into(), marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), latin1] {
        let (settings, problems) = layered(&[bytes], None);
        assert_eq!((settings.tail_steps, problems), (7, vec![]));
    }
    assert_eq!(layered(&["", " \n", "// nothing yet", "{}"], None), (Settings::default(), vec![]));
}

#[test]
fn a_repeated_key_is_reported() {
    let (settings, problems) = layered(&["{\"models\": {\"x\": {\"window\": 4000,\n\"window\": 5000}}}"], None);
    assert_eq!(settings.models["x"].window, Some(5000));
    assert_eq!(problems, ["0.jsonc: models.x.window: set on line 1 and again on line 2; the later one counts"]);
}

#[test]
fn messages_are_short_plain_lines() {
    assert_refused(r#"{"tail\n\u001bSteps": 1}"#, r#""tail\n\u{1b}Steps": unknown key; did you mean tailSteps?"#);
    let long = "é".repeat(10_000);
    let (_, problems) = layered(&[json!({ &long: 1, "tailSteps": long }).to_string()], None);
    assert_eq!(problems.iter().filter(|problem| problem.chars().count() < 150).count(), 2);
}

#[test]
fn a_flood_of_mistakes_is_counted() {
    let members: Vec<_> = (0..1000).map(|index| format!("\"key{index}\": 1")).collect();
    let (_, problems) = layered(&[format!("{{{}}}", members.join(","))], None);
    assert_eq!((problems.len(), &*problems[20]), (21, "0.jsonc: and 980 more"));
}

#[test]
fn size_and_nesting_are_limited() {
    let huge = " ".repeat(jsonc::MAX_BYTES as usize + 1);
    assert_refused(&huge, "larger than the limit of 2 MiB; none of its settings apply");
    assert_refused(
        &"[".repeat(100_000),
        "line 1, column 513: maximum nesting depth exceeded; none of its settings apply",
    );
    let deepest = format!("{{\"tailSteps\": {}{}}}", "[".repeat(511), "]".repeat(511));
    assert_refused(&deepest, "tailSteps: expected a whole number from 1 to 100, found a list");
}

#[test]
fn an_absent_file_is_no_problem_but_a_folder_is() {
    let dir = tempfile::tempdir().unwrap();
    let [absent, file, below_file, folder] = ["absent", "file", "file/x", "folder"].map(|name| dir.path().join(name));
    fs::write(&file, "{}").unwrap();
    fs::create_dir(&folder).unwrap();
    let loaded = load::<Settings>(&[absent, file, below_file, folder.clone()], None);
    let message = "not a regular file; none of its settings apply".to_owned();
    assert_eq!(loaded.problems, [Problem { file: Some(folder), key: None, message }]);
}

#[test]
fn no_schema_is_built_when_nothing_is_set() {
    #[derive(Debug, Default, PartialEq, Deserialize)]
    struct Costly {}
    impl JsonSchema for Costly {
        fn schema_name() -> std::borrow::Cow<'static, str> {
            "Costly".into()
        }
        fn json_schema(_: &mut SchemaGenerator) -> Schema {
            panic!("the schema was built")
        }
    }
    let dir = tempfile::tempdir().unwrap();
    let files = ["absent.jsonc", "starter.jsonc"].map(|name| dir.path().join(name));
    fs::write(&files[1], r#"{"$schema": "x"}"#).unwrap();
    assert_eq!(load::<Costly>(&files, Some(&json!({}))).value, Costly {});
}

#[test]
fn the_schema_allows_its_own_key_and_no_unknown_one() {
    let schema: Value = serde_json::from_str(&schema::<Settings>()).unwrap();
    assert_eq!(schema["properties"]["$schema"]["type"], "string");
    assert_eq!(schema["properties"]["tailSteps"]["maximum"], 100);
    assert_eq!(schema["additionalProperties"], false);
}
