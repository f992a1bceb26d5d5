use secateur_insights::intake::{Limits, Mode, Section, Task, classify, identify, select};
use secateur_insights::redact::PATTERNS;

/// The number of prompts in a fixture, and those that get another label than it gives.
fn mistakes(fixture: &str) -> (usize, Vec<String>) {
    let (mut task, mut prompts, mut mistakes) = (None, 0, Vec::new());
    for line in fixture.lines().filter(|line| !line.starts_with('#')) {
        let (label, rest) = line.split_once(' ').unwrap_or((line, ""));
        if label == "@" {
            task =
                <[&str; 3]>::try_from(rest.split(" | ").collect::<Vec<_>>()).ok().map(|[goal, prompt, files]| Task {
                    goal: goal.into(),
                    recent_prompts: vec![prompt.into()],
                    active_files: files.split(' ').map(String::from).collect(),
                });
            continue;
        }
        prompts += 1;
        let decision = classify(rest, task.as_ref());
        if serde_json::json!(decision.mode) != label {
            mistakes.push(format!("{line} -> {:?} {:?}", decision.mode, decision.evidence));
        }
    }
    (prompts, mistakes)
}

#[test]
fn the_tuning_prompts_get_their_labels() {
    assert_eq!(mistakes(include_str!("fixtures/intake-tuning.txt")).1, [""; 0]);
}

/// With `--nocapture`, prints the figure that the docs give.
#[test]
fn accuracy_on_held_out_prompts_does_not_fall() {
    let (prompts, mistakes) = mistakes(include_str!("fixtures/intake-held-out.txt"));
    let right = prompts - mistakes.len();
    println!("{}\n{right} of {prompts} right", mistakes.join("\n"));
    assert!(right >= 70);
}

#[test]
fn identity_names_the_object_and_shows_its_evidence() {
    let identity = identify("请修复src/cart/total.ts里的舍入");
    assert_eq!([identity.object_type, identity.scope, identity.durability], ["file", "file", "one_shot"]);
    assert_eq!(identity.evidence, ["src/cart/total.ts", "修复"]);
    let identity = identify("From now on, answer briefly in all my projects");
    assert_eq!([identity.domain, identity.scope, identity.durability], ["preference", "global", "ongoing"]);
}

#[test]
fn a_secret_that_straddles_the_end_of_what_is_read_is_not_taken_for_a_name() {
    let token = PATTERNS.iter().find(|pattern| pattern.name == "github-token").unwrap().sample.concat();
    for before in 1_450..1_500 {
        let identity = identify(&format!("{} {token}", "x".repeat(before)));
        assert_eq!(identity.object_name, None, "{before}");
    }
}

#[test]
fn a_slice_keeps_its_limits_and_never_cuts_constraints() {
    let section =
        |name: &str, text: &str| Section { name: name.into(), text: text.into(), verbatim: false, task_bound: false };
    let sections = vec![
        Section { task_bound: true, ..section("goal", "Page the orders") },
        section("notes", &"记".repeat(500)),
        section("invoices", "Invoices are rendered on the server"),
        Section { verbatim: true, ..section("constraints", "Never edit migrations") },
    ];
    let slice = |mode, max_sections, max_chars| {
        let selected = select("export an invoice", mode, sections.clone(), Limits { max_sections, max_chars }).selected;
        let chars: usize = selected.iter().map(|section| section.text.chars().count()).sum();
        (selected.into_iter().map(|section| section.name).collect::<Vec<_>>().join(" "), chars)
    };
    assert_eq!(slice(Mode::NewTask, 8, 200), ("constraints invoices notes".into(), 200));
    assert_eq!(slice(Mode::ContinueTask, 3, 200), ("constraints invoices goal".into(), 71));
    assert_eq!(slice(Mode::ContinueTask, 8, 20), ("goal".into(), 15));
}
