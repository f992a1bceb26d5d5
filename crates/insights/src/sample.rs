//! A made-up session: an agent adds features to an imaginary library-loans service. No model ever ran it.

use std::fmt::Write;

use fastrand::Rng;
use secateur_core::text::capitalised;
use secateur_core::transcript::{Call, Content, Header, Message, Millis, Outcome, Part, Recording, Role, Source, Verb};
use serde_json::{Value, json};

const START: Millis = 1_798_880_400_000;
const MODULES: [&str; 12] =
    ["loan", "member", "catalog", "fine", "hold", "branch", "notice", "renewal", "shelf", "report", "import", "audit"];
const VERBS: [&str; 10] = ["find", "list", "create", "update", "close", "check", "count", "merge", "format", "load"];
const NOUNS: [&str; 9] = ["Record", "Status", "Summary", "Deadline", "History", "Limit", "Batch", "Policy", "Receipt"];

/// A prompt, the modules that it leads the agent to, and the minutes that the user takes to send it.
const TASKS: [(&str, [usize; 3], Millis); 10] = [
    (
        "Overdue fines are charged on days when the branch is closed. Fix that, and never edit files under db/migrations.",
        [3, 5, 0],
        0,
    ),
    ("Good. Now let members renew a loan twice, unless someone has a hold on the book.", [7, 0, 4], 2),
    ("Send a notice three days before a loan is due. Use the member's own language.", [6, 1, 0], 12),
    ("The catalog import drops rows whose title has a comma. Find out why and fix it.", [10, 2, 8], 1),
    ("Add a monthly report of loans by branch. Keep the CSV columns in their present order.", [9, 5, 0], 3),
    ("Holds should lapse after seven days on the shelf.", [4, 8, 6], 45),
    ("Log every waived fine in the audit trail, with who waived it.", [11, 3, 1], 2),
    ("搜索书名时请忽略全角和半角的区别。", [2, 10, 9], 1),
    ("Members with unpaid fines over 20 euros must not be able to renew.", [7, 3, 1], 8),
    ("Last one: merge duplicate members without losing their loan history.", [1, 0, 11], 2),
];

/// The session with each task once.
pub fn session() -> Recording {
    session_of(TASKS.len(), 7)
}

/// A session of any length. The tasks repeat, on code that `seed` decides.
pub fn session_of(tasks: usize, seed: u64) -> Recording {
    let mut rng = Rng::with_seed(seed);
    let files = MODULES.map(|module| (0..rng.usize(9..24)).map(|_| function(module, &mut rng)).collect());
    let mut author = Author { rng, now: START, messages: Vec::new(), files };
    for (prompt, modules, pause) in TASKS.into_iter().cycle().take(tasks) {
        author.now += pause * 60_000;
        author.add(Role::User, vec![Content::Text(Source::User, prompt.to_owned())]);
        author.work_on(modules);
    }
    Recording {
        id: "sample".into(),
        title: "Library loans (made up)".into(),
        messages: author.messages,
        ..Recording::default()
    }
}

#[derive(Clone)]
struct Function {
    name: String,
    code: String,
}

fn function(module: &str, rng: &mut Rng) -> Function {
    let capital = capitalised(module);
    let noun = NOUNS[rng.usize(..NOUNS.len())];
    let name = format!("{}{capital}{noun}", VERBS[rng.usize(..VERBS.len())]);
    let mut code = format!("export async function {name}(db: Database, id: string) {{\n");
    for _ in 0..rng.usize(3..8) {
        let (column, limit) = (NOUNS[rng.usize(..NOUNS.len())].to_lowercase(), rng.u32(2..400));
        let _ = writeln!(
            code,
            "  const {column} = await db.query(\"select {column} from {module} where id = ? limit {limit}\", id)"
        );
        let _ = writeln!(code, "  if (!{column}) throw new Error(`{module} ${{id}} has no {column}`)");
    }
    Function { name, code: code + "  return { id, checkedAt: new Date() }\n}\n" }
}

struct Author {
    rng: Rng,
    now: Millis,
    messages: Vec<Message>,
    files: [Vec<Function>; MODULES.len()],
}

impl Author {
    fn work_on(&mut self, modules: [usize; 3]) {
        let topic = MODULES[modules[0]];
        let hits = self.files[modules[0]]
            .iter()
            .map(|f| format!("{}: export async function {}(\n", path(modules[0]), f.name))
            .collect();
        self.step(
            "First, where is this handled?",
            call("grep", Verb::Search, topic, json!({ "pattern": topic }), hits),
        );
        for module in modules {
            self.read(module);
        }
        for round in 0..self.rng.usize(2..5) {
            self.edit(modules[round % 2]);
            self.edit(modules[0]);
            self.test(modules[0], round == 0);
        }
        let test = format!("/srv/loans/test/{topic}.test.ts");
        let cases = self.files[modules[0]].iter().take(6).map(|Function { name, .. }| {
            format!("test(\"{name} rejects an unknown id\", async () => {{\n  await expect({name}(db, \"none\")).rejects.toThrow()\n}})\n")
        });
        let input = json!({ "filePath": test, "content": cases.collect::<String>() });
        let write = Call {
            files: vec![test.clone()],
            ..call("write", Verb::Write, &test, input, "Wrote file successfully.".into())
        };
        self.step("The change needs tests of its own.", write);
        self.test(modules[0], false);
        let answer = format!(
            "Done. The change is in `src/{topic}.ts`, with new cases in `test/{topic}.test.ts`. All tests pass."
        );
        self.add(Role::Assistant, vec![Content::Text(Source::Assistant, answer)]);
    }

    fn read(&mut self, module: usize) {
        let lines = self.files[module].iter().flat_map(|function| function.code.lines());
        let text = lines.zip(1..).map(|(line, number)| format!("{number}: {line}\n")).collect();
        let read = call("read", Verb::Read, &path(module), json!({ "filePath": path(module) }), text);
        self.step(
            &format!("The {} module is involved, so I should read it.", MODULES[module]),
            Call { files: vec![path(module)], ..read },
        );
    }

    fn edit(&mut self, module: usize) {
        let at = self.rng.usize(..self.files[module].len());
        let Function { name, code: old } = self.files[module][at].clone();
        let body = function(MODULES[module], &mut self.rng);
        let new = body.code.replace(&body.name, &name);
        let input = json!({ "filePath": path(module), "oldString": old, "newString": new });
        self.files[module][at].code = new;
        let edit = Call {
            files: vec![path(module)],
            ..call("edit", Verb::Edit, &path(module), input, "Edit applied successfully.".into())
        };
        self.step(
            &format!("{name} has to check more than it does. Its callers pass an id, so its signature can stay."),
            edit,
        );
    }

    fn test(&mut self, module: usize, fails: bool) {
        let mut log = String::new();
        let names: Vec<_> =
            self.files.iter().flat_map(|file| file.iter().take(4)).map(|function| &function.name).collect();
        for name in &names {
            let _ = writeln!(log, " ok  {name} handles a known id ({} ms)", self.rng.u32(1..90));
        }
        if fails {
            let _ = writeln!(
                log,
                "AssertionError: {} expected 3 to be 2\n  at {}",
                self.files[module][0].name,
                path(module)
            );
        }
        let _ = writeln!(log, "Tests: {} failed, {} passed", u8::from(fails), names.len());
        let outcome = if fails { Outcome::Exit(1) } else { Outcome::Done };
        self.step(
            "Now the tests.",
            Call { outcome, ..call("bash", Verb::Run, "npm test", json!({ "command": "npm test" }), log) },
        );
    }

    fn step(&mut self, thought: &str, call: Call) {
        self.add(Role::Assistant, vec![Content::Reasoning(thought.to_owned()), Content::Call(Box::new(call))]);
    }

    fn add(&mut self, role: Role, contents: Vec<Content>) {
        self.now += self.rng.i64(4_000..25_000);
        let model = (role == Role::Assistant).then(|| "anthropic/claude-sonnet-4-6".to_owned());
        let header = Header {
            alias: format!("msg_{:06}", self.messages.len()),
            role,
            time: Some(self.now),
            model,
            ..Header::default()
        };
        let parts = contents.into_iter().enumerate().map(|(slot, content)| Part::new(slot, content)).collect();
        self.messages.push(Message { header, parts });
    }
}

fn path(module: usize) -> String {
    format!("/srv/loans/src/{}.ts", MODULES[module])
}

fn call(tool: &str, verb: Verb, subject: &str, input: Value, result: String) -> Call {
    Call { tool: tool.into(), verb, subject: subject.into(), input: input.to_string(), result, ..Call::default() }
}
