use super::*;
use crate::testing::{TestWorkspace, admin};

const PASSWORD: &str = "一个足够长的 password";

fn code(invitation: &Invitation) -> &str {
    invitation.link.split_once("code=").unwrap().1
}

fn with_password(workspace: &Workspace, name: &str, role: Role) -> Credential {
    create_account(workspace, &admin(), name, role).unwrap();
    set_password(workspace, &Actor::new(name, role), "", PASSWORD).unwrap()
}

#[test]
fn a_link_works_once_and_the_first_is_offered_until_an_admin_has_a_password() {
    let TestWorkspace { workspace, folder: _folder } = TestWorkspace::empty();
    let (stale, link) = (first_link(&workspace).unwrap().unwrap(), first_link(&workspace).unwrap().unwrap());
    assert_eq!(redeem_link(&workspace, code(&stale)).unwrap(), None);
    let session = redeem_link(&workspace, code(&link)).unwrap().unwrap();
    assert_eq!(authenticate(&workspace, &session).unwrap(), Some(admin()));
    assert_eq!(redeem_link(&workspace, code(&link)).unwrap(), None);

    set_password(&workspace, &admin(), "", PASSWORD).unwrap();
    assert!(first_link(&workspace).unwrap().is_none());
    assert_eq!(authenticate(&workspace, &session).unwrap(), None);
    assert!(matches!(set_password(&workspace, &admin(), "wrong", "another password"), Err(Error::Forbidden(_))));
    assert!(matches!(update_account(&workspace, &admin(), "admin", None, Some(true)), Err(Error::Conflict(_))));
}

#[test]
fn disabling_and_resetting_end_sessions_and_tokens() {
    let TestWorkspace { workspace, folder: _folder } = TestWorkspace::empty();
    let session = with_password(&workspace, "调度A", Role::Editor);
    let request = TokenRequest { account: Some("调度a".into()), ..Role::Editor.into() };
    let token = Credential::token(&create_token(&workspace, &admin(), request).unwrap().token);
    let role = |credential| authenticate(&workspace, credential).unwrap().map(|actor| actor.role);
    assert!(sign_in(&workspace, "调度a", PASSWORD).unwrap().is_some());
    assert!(sign_in(&workspace, "调度A", "wrong").unwrap().is_none());
    assert!(sign_in(&workspace, "nobody", PASSWORD).unwrap().is_none());

    update_account(&workspace, &admin(), "调度A", Some(Role::Reader), None).unwrap();
    assert_eq!([role(&session), role(&token)], [Some(Role::Reader); 2]);
    update_account(&workspace, &admin(), "调度A", None, Some(true)).unwrap();
    assert_eq!([role(&session), role(&token)], [None; 2]);
    assert!(sign_in(&workspace, "调度A", PASSWORD).unwrap().is_none());
    update_account(&workspace, &admin(), "调度A", None, Some(false)).unwrap();
    assert_eq!([role(&session), role(&token)], [None, Some(Role::Reader)]);

    reset_account(&workspace, &admin(), "调度A").unwrap();
    assert_eq!(role(&token), None);
    assert!(sign_in(&workspace, "调度A", PASSWORD).unwrap().is_none());
}

#[test]
fn tokens_are_revoked_or_lapse_and_no_secret_is_stored() {
    let TestWorkspace { workspace, folder: _folder } = TestWorkspace::empty();
    with_password(&workspace, "li", Role::Reader);
    let made = create_token(&workspace, &admin(), Role::Reader.into()).unwrap();
    let lapsed = create_token(&workspace, &admin(), TokenRequest { days: Some(0), ..Role::Admin.into() }).unwrap();
    let works = |made: &NewToken| authenticate(&workspace, &Credential::token(&made.token)).unwrap().is_some();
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
    for name in ["", "token:x", "a b", "<b>"] {
        assert!(matches!(create_account(&workspace, &admin(), name, Role::Reader), Err(Error::Invalid(_))), "{name}");
    }
    create_account(&workspace, &admin(), "Wang", Role::Admin).unwrap();
    assert!(matches!(create_account(&workspace, &admin(), "ｗang", Role::Reader), Err(Error::Conflict(_))));
    let weak_token = Actor::new("Wang", Role::Reader);
    assert!(matches!(set_password(&workspace, &weak_token, "", PASSWORD), Err(Error::Forbidden(_))));
}
