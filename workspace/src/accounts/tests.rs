use super::*;
use crate::testing::{TestWorkspace, admin};

const PASSWORD: &str = "一个足够长的 password";

fn code(invitation: &Invitation) -> &str {
    invitation.link.split_once("code=").unwrap().1
}

fn with_password(workspace: &Workspace, name: &str, role: Role) -> Credential {
    let invitation = create_account(workspace, &admin(), name, role).unwrap();
    redeem_link(workspace, code(&invitation), PASSWORD, Timestamp::now()).unwrap().unwrap()
}

fn actor_of(workspace: &Workspace, credential: &Credential) -> Option<Actor> {
    authenticate(workspace, credential, Timestamp::now()).unwrap()
}

fn signs_in(workspace: &Workspace, name: &str, password: &str) -> bool {
    sign_in(workspace, name, password, Timestamp::now()).unwrap().is_some()
}

#[test]
fn a_link_works_once_and_the_first_is_offered_until_an_admin_has_a_password() {
    let TestWorkspace { workspace, folder: _folder } = TestWorkspace::empty();
    let (stale, link) = (first_link(&workspace).unwrap().unwrap(), first_link(&workspace).unwrap().unwrap());
    let redeem = |link, password| redeem_link(&workspace, code(link), password, Timestamp::now());
    assert_eq!(redeem(&stale, PASSWORD).unwrap(), None);
    assert!(matches!(redeem(&link, "short"), Err(Error::Invalid(_))));
    let session = redeem(&link, PASSWORD).unwrap().unwrap();
    assert_eq!(actor_of(&workspace, &session), Some(admin()));
    assert_eq!(redeem(&link, PASSWORD).unwrap(), None);
    assert!(first_link(&workspace).unwrap().is_none());

    set_password(&workspace, &admin(), PASSWORD, "a newer password").unwrap();
    assert_eq!(actor_of(&workspace, &session), None);
    assert!(matches!(set_password(&workspace, &admin(), "wrong", "another password"), Err(Error::Forbidden(_))));
    assert!(matches!(update_account(&workspace, &admin(), "admin", None, Some(true)), Err(Error::Conflict(_))));
}

#[test]
fn disabling_and_resetting_end_sessions_and_tokens() {
    let TestWorkspace { workspace, folder: _folder } = TestWorkspace::empty();
    let session = with_password(&workspace, "调度A", Role::Editor);
    let request = TokenRequest { account: Some("调度a".into()), ..Role::Editor.into() };
    let token = Credential::token(&create_token(&workspace, &admin(), request).unwrap().token);
    let role = |credential| actor_of(&workspace, credential).map(|actor| actor.role);
    assert!(signs_in(&workspace, "调度a", PASSWORD));
    assert!(!signs_in(&workspace, "调度A", "wrong"));
    assert!(!signs_in(&workspace, "nobody", PASSWORD));

    update_account(&workspace, &admin(), "调度A", Some(Role::Reader), None).unwrap();
    assert_eq!([role(&session), role(&token)], [Some(Role::Reader); 2]);
    update_account(&workspace, &admin(), "调度A", None, Some(true)).unwrap();
    assert_eq!([role(&session), role(&token)], [None; 2]);
    assert!(!signs_in(&workspace, "调度A", PASSWORD));
    update_account(&workspace, &admin(), "调度A", None, Some(false)).unwrap();
    assert_eq!([role(&session), role(&token)], [None; 2], "enabling brings neither back");

    let request = TokenRequest { account: Some("调度a".into()), ..Role::Reader.into() };
    let token = Credential::token(&create_token(&workspace, &admin(), request).unwrap().token);
    assert!(actor_of(&workspace, &token).is_some());
    reset_account(&workspace, &admin(), "调度A").unwrap();
    assert_eq!(actor_of(&workspace, &token), None);
    assert!(!signs_in(&workspace, "调度A", PASSWORD));
}

#[test]
fn tokens_are_revoked_or_lapse_and_no_secret_is_stored() {
    let TestWorkspace { workspace, folder: _folder } = TestWorkspace::empty();
    with_password(&workspace, "li", Role::Reader);
    let made = create_token(&workspace, &admin(), Role::Reader.into()).unwrap();
    let lapsed = create_token(&workspace, &admin(), TokenRequest { days: Some(0), ..Role::Admin.into() }).unwrap();
    let works = |made: &NewToken| actor_of(&workspace, &Credential::token(&made.token)).is_some();
    assert!(works(&made) && !works(&lapsed));

    let snapshot = workspace.store().snapshot().unwrap();
    for (key, value) in ["accounts", "tokens"].iter().flat_map(|table| snapshot.scan(table, b"").unwrap()) {
        let stored = String::from_utf8([key, value].concat()).unwrap();
        assert!(!stored.contains(&made.token[3..]) && !stored.contains(PASSWORD), "{stored}");
    }
    assert!(revoke_token(&workspace, &admin(), "").is_err());
    revoke_token(&workspace, &admin(), &made.details.id).unwrap();
    assert!(!works(&made));
}

#[test]
fn only_admins_manage_and_names_cannot_impersonate() {
    let TestWorkspace { workspace, folder: _folder } = TestWorkspace::empty();
    let editor = Actor::new("editor", Role::Editor);
    assert!(matches!(create_account(&workspace, &editor, "x", Role::Reader), Err(Error::Forbidden(_))));
    assert!(matches!(create_token(&workspace, &editor, Role::Reader.into()), Err(Error::Forbidden(_))));
    assert!(matches!(accounts(&workspace.read(&editor).unwrap()), Err(Error::Forbidden(_))));
    for name in ["", "token:x", "a/b", "a b", "<b>"] {
        assert!(matches!(create_account(&workspace, &admin(), name, Role::Reader), Err(Error::Invalid(_))), "{name}");
    }
    create_account(&workspace, &admin(), "Wang", Role::Admin).unwrap();
    assert!(matches!(create_account(&workspace, &admin(), "ｗang", Role::Reader), Err(Error::Conflict(_))));
    let weak_token = Actor::new("Wang", Role::Reader);
    assert!(matches!(set_password(&workspace, &weak_token, "", PASSWORD), Err(Error::Forbidden(_))));
}

#[test]
fn a_token_as_the_first_release_stored_it_works_and_has_no_maker() {
    let TestWorkspace { workspace, folder: _folder } = TestWorkspace::empty();
    create_account(&workspace, &admin(), "li", Role::Admin).unwrap();
    let stored = r#"{"id":"0123456789ab","role":"editor","name":"permits","account":null,"created_by":"li",
        "created":"2026-01-05T08:00:00Z","expires":null}"#;
    let store = |edit: &mut Edit<'_>| {
        edit.put("tokens", fingerprint("tb_old").as_bytes(), stored.as_bytes());
        Ok(())
    };
    workspace.commit(&admin(), "store a token", store).unwrap();
    update_account(&workspace, &admin(), "li", None, Some(true)).unwrap();

    let actor = actor_of(&workspace, &Credential::token("tb_old")).unwrap();
    assert_eq!((actor.name.as_str(), actor.role, actor.may_confirm("wang")), ("token:permits", Role::Editor, false));
    let listed = tokens(&workspace.read(&admin()).unwrap()).unwrap();
    assert_eq!((&listed[0].account, &listed[0].maker), (&None, &None));
}

#[test]
fn a_purpose_is_any_text_and_cannot_pass_for_an_account() {
    let TestWorkspace { workspace, folder: _folder } = TestWorkspace::empty();
    create_account(&workspace, &admin(), "li", Role::Admin).unwrap();
    let make = |purpose: &str| {
        let request = TokenRequest { name: Some(purpose.into()), ..Role::Editor.into() };
        create_token(&workspace, &Actor::new("li", Role::Admin), request)
    };
    let actor =
        actor_of(&workspace, &Credential::token(&make(" 两票系统（测试）\n/wang/ <b>").unwrap().token)).unwrap();
    assert_eq!(actor.name, "li/token:两票系统（测试） /wang/ <b>");
    assert!(actor.may_confirm("wang") && !actor.may_confirm("li") && !actor.may_confirm("li/token:other"));
    assert_eq!(make(" ").unwrap().details.name, None);
    assert!(matches!(make(&"长".repeat(201)), Err(Error::Invalid(_))));
}
