use secateur_core::transcript::{Content, Header, Message, Part, PartId, Source};
use secateur_store::{Error, Origin, SessionRow, Store};
use tempfile::TempDir;

fn message(text: &str) -> Message {
    Message {
        header: Header { alias: "msg".into(), ..Header::default() },
        parts: vec![Part::new(0, Content::Text(Source::Output, text.into()))],
    }
}

fn origin(alias: &str) -> Origin<'_> {
    Origin { alias, directory: "/p", parent: None }
}

fn behind_its_back(home: &TempDir) -> rusqlite::Connection {
    rusqlite::Connection::open(home.path().join("data/secateur.db")).unwrap()
}

fn bytes_of(home: &TempDir) -> Vec<u8> {
    std::fs::read(home.path().join("data/secateur.db")).unwrap()
}

fn session(store: &Store, alias: &str, texts: &[&str]) -> SessionRow {
    let row = store.ensure_session(origin(alias)).unwrap();
    let writer = store.write(row.id, row.revision).unwrap();
    for (number, text) in (0..).zip(texts) {
        writer.put_messages(&[(number, &message(text))]).unwrap();
    }
    SessionRow { revision: writer.commit().unwrap(), ..row }
}

fn fresh() -> (TempDir, Store) {
    let home = TempDir::new().unwrap();
    let store = Store::open(&home.path().join("data")).unwrap();
    (home, store)
}

#[test]
fn search_finds_paths_identifiers_and_cjk() {
    let (_home, store) = fresh();
    let texts = [
        r"opened C:\repo\src\auth\token_store.rs",
        "const cache = parseHTTPResponse(maxRetryCount)",
        "缓存在五分钟后过期，请重新发送请求",
        "設定ファイルを読み込めません",
        "the store keeps a token for each café",
    ];
    let row = session(&store, "a", &texts);
    session(&store, "other", &["parseHTTPResponse elsewhere"]);
    let found =
        |query: &str| store.search(row.id, query, 9, |_| true).unwrap().iter().map(|id| id.message).collect::<Vec<_>>();
    for (query, number) in [
        ("src/auth/token_store.rs", 0),
        ("token_store", 0),
        ("parseHTTPResponse", 1),
        ("parsehttpresponse", 1),
        ("max_retry_count", 1),
        ("retry", 1),
        ("过期", 2),
        ("缓存什么时候过期", 2),
        ("ファイル", 3),
        ("CAFE", 4),
        ("café nowhere", 4),
    ] {
        assert_eq!(found(query), [number], "{query}");
    }
    for query in ["", "\"", "NEAR(a b", "* OR", "words:", "\0", "- ^ {}", "\u{301}"] {
        assert!(found(query).len() <= 1, "{query}");
    }
}

#[test]
fn a_blob_is_stored_once_compressed_and_found_by_its_hash() {
    let (home, store) = fresh();
    let long = "the same long line again\n".repeat(40_000);
    let row = session(&store, "a", &[&long, "short", &long]);
    let part = store.part(row.id, PartId { message: 2, ordinal: 0 }).unwrap().unwrap();
    assert_eq!(part.content.body(), long);
    assert_eq!(store.parts_by_hash(row.id, &part.hash[..9]).unwrap().len(), 1);
    assert!(store.parts_by_hash(session(&store, "b", &[]).id, &part.hash).unwrap().is_empty());
    drop(store);
    assert!(std::fs::metadata(home.path().join("data/secateur.db")).unwrap().len() < 200_000);
}

#[test]
fn a_writer_that_has_been_overtaken_is_refused() {
    let (_home, store) = fresh();
    let row = session(&store, "a", &["one"]);
    assert!(matches!(store.write(row.id, row.revision - 1), Err(Error::Conflict)));
    store.write(row.id, row.revision).unwrap().put_messages(&[(1, &message("never committed"))]).unwrap();
    assert_eq!((store.aliases(row.id).unwrap().len(), store.revision(row.id).unwrap()), (1, Some(row.revision)));
}

#[test]
fn a_newer_store_is_refused_and_left_as_it_is_even_by_an_engine_that_has_it_open() {
    let (home, store) = fresh();
    let row = session(&store, "a", &["one"]);
    behind_its_back(&home).pragma_update(None, "user_version", 999).unwrap();
    assert!(matches!(store.write(row.id, row.revision), Err(Error::Newer(_))));
    assert!(matches!(store.index_slice(None), Err(Error::Newer(_))));
    assert!(matches!(store.scrub(), Err(Error::Newer(_))));
    drop(store);
    let before = bytes_of(&home);
    assert!(matches!(Store::open(&home.path().join("data")), Err(Error::Newer(_))));
    assert!(bytes_of(&home) == before);
}

#[test]
fn another_program_s_database_is_left_as_it_is() {
    let home = TempDir::new().unwrap();
    std::fs::create_dir(home.path().join("data")).unwrap();
    behind_its_back(&home).execute("CREATE TABLE theirs (a)", []).unwrap();
    let before = bytes_of(&home);
    assert!(matches!(Store::open(&home.path().join("data")), Err(Error::Damaged(_))));
    assert!(bytes_of(&home) == before);
}

#[test]
fn once_damage_is_met_nobody_writes_until_the_store_is_whole_again() {
    let (home, store) = fresh();
    let (data, row) = (home.path().join("data"), session(&store, "a", &["one"]));
    drop(store);
    let root = "SELECT rootpage FROM sqlite_schema WHERE name = 'message'";
    let page: u32 = behind_its_back(&home).query_row(root, [], |row| row.get(0)).unwrap();
    let whole = bytes_of(&home);
    let mut damaged = whole.clone();
    damaged[(page as usize - 1) * 4096..][..4096].fill(0xa5);
    std::fs::write(data.join("secateur.db"), &damaged).unwrap();

    let [reader, writer] = [(); 2].map(|()| Store::open(&data).unwrap());
    assert!(matches!(reader.aliases(row.id), Err(Error::Damaged(_))));
    assert!(matches!(writer.ensure_session(origin("b")), Err(Error::Damaged(_))));
    drop((reader, writer));
    assert!(matches!(Store::open(&data), Err(Error::Damaged(_))));
    assert!(bytes_of(&home) == damaged);

    std::fs::write(data.join("secateur.db"), whole).unwrap();
    session(&Store::open(&data).unwrap(), "b", &["two"]);
}

#[test]
fn an_altered_blob_is_never_returned_is_found_by_the_check_and_is_mended_when_it_comes_again() {
    let (home, store) = fresh();
    let row = session(&store, "a", &["Transfer 100 coins."]);
    assert_eq!(store.check().unwrap(), [""; 0]);
    let db = behind_its_back(&home);
    let mut data: Vec<u8> = db.query_row("SELECT data FROM blob", [], |row| row.get(0)).unwrap();
    *data.iter_mut().find(|byte| **byte == b'1').unwrap() = b'9';
    db.execute("UPDATE blob SET data = ?", [data]).unwrap();
    assert!(matches!(store.parts(row.id, 0), Err(Error::Blob(_))));
    assert_eq!(store.check().unwrap(), ["session a has lost 1 part"]);

    session(&store, "b", &["Transfer 100 coins."]);
    assert_eq!(store.parts(row.id, 0).unwrap()[0].content.body(), "Transfer 100 coins.");
    db.execute_batch("DELETE FROM blob; UPDATE message SET header = '\"private\"' WHERE session = 2").unwrap();
    let unreadable = "session b cannot be read, as the store holds a damaged record";
    assert_eq!(store.check().unwrap(), ["session a has lost 1 part", "session b has lost 1 part", unreadable]);
}

#[test]
fn a_deleted_session_leaves_no_word_and_no_space_behind_but_what_its_fork_and_its_project_keep() {
    let (home, store) = fresh();
    let filler = |n: u32| blake3::hash(&n.to_le_bytes()).to_hex().replace(['a', 'b'], " ");
    let text = |n: u32| format!("zqxsecret{n} {}", (0..300).map(|i| filler(n * 300 + i)).collect::<String>());
    let texts: Vec<_> = (0..120).map(text).collect();
    let texts: Vec<_> = ["shared kumquat"].into_iter().chain(texts.iter().map(String::as_str)).collect();
    let parent = session(&store, "ses_parent", &texts);
    while store.index_slice(None).unwrap() {}
    // An undo in the host leaves blobs that no row names.
    let writer = store.write(parent.id, parent.revision).unwrap();
    writer.truncate(30).unwrap();
    for value in ["zqxsecret", "8080"] {
        writer.put_fact("/p", "port", Some(value), 2).unwrap();
    }
    writer.commit().unwrap();
    let fork = store.ensure_session(origin("fork")).unwrap();
    let writer = store.write(fork.id, fork.revision).unwrap();
    writer.inherit(&parent, 1).unwrap();
    writer.commit().unwrap();

    store.mark_deleted("ses_parent").unwrap();
    assert_eq!(store.sessions().unwrap().len(), 1);
    assert!(store.bytes() > 4_000_000);
    assert!(store.delete_sessions(&[parent.id, fork.id]).unwrap());
    assert!(store.bytes() < 200_000, "{}", store.bytes());
    assert!(!bytes_of(&home).windows(6).any(|bytes| bytes == b"secret"));
    let blobs: u32 = behind_its_back(&home).query_row("SELECT count(*) FROM blob", [], |row| row.get(0)).unwrap();
    assert_eq!((blobs, store.search(fork.id, "kumquat", 9, |_| true).unwrap().len()), (1, 1));
    assert_eq!(store.project_facts("/p").unwrap()["port"], "8080");
    assert!(store.session("ses_parent").unwrap().is_none() && store.check().unwrap().is_empty());
}

#[test]
fn any_text_is_a_query() {
    use proptest::test_runner::{Config, RngSeed, TestRunner};
    let (_home, store) = fresh();
    let row = session(&store, "a", &["a needle in 干草堆"]);
    let found = |query: &str| store.search(row.id, query, 9, |_| true).unwrap().len();
    let queries = r#"(\PC|[\x00-\x7f]|\pM|\pN|\p{Han}| (AND|OR|NOT|NEAR) |["*^:(){}+-]){0,20}"#;
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&queries, |query| {
        assert!(found(&query) <= 1 && found(&format!("needle {query}")) == 1);
        Ok(())
    });
    outcome.unwrap();
    for long in ["干草".repeat(1_000_000), "aB.".repeat(1_000_000)] {
        assert_eq!(found(&format!("needle {long}")), 1);
    }
}

#[test]
fn engines_that_start_together_all_get_the_store() {
    let home = TempDir::new().unwrap();
    std::thread::scope(|scope| {
        for i in 0..8 {
            let home = home.path();
            scope.spawn(move || session(&Store::open(home).unwrap(), &format!("s{i}"), &["text"]));
        }
    });
    assert_eq!(Store::open(home.path()).unwrap().sessions().unwrap().len(), 8);
}

#[cfg(unix)]
#[test]
fn the_store_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let (home, store) = fresh();
    session(&store, "a", &["secret"]);
    let mode = |path: &str| std::fs::metadata(home.path().join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!(["data", "data/secateur.db", "data/secateur.db-wal"].map(mode), [0o700, 0o600, 0o600]);
}
