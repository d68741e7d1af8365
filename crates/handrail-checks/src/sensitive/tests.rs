//! Tests of the decision, by names in each language and by surroundings.

use handrail_contract::Reason;
use handrail_desktop::{Element, Rect, Role};

use super::{Surroundings, refusal_reason};
use crate::fixtures::element;

/// Whether an element is left to the person.
fn stops(element: &Element, surroundings: Surroundings) -> bool {
    refusal_reason(element, surroundings, &[]).is_some()
}

/// Checks names with no surroundings. Each list separates its names with `|`.
#[track_caller]
fn check_names(role: Role, stopped: &str, allowed: &str) {
    let mut wrong = Vec::new();
    for (names, expected) in [(stopped, true), (allowed, false)] {
        for name in names.split('|').map(str::trim) {
            if stops(&element(role, name), Surroundings::default()) != expected {
                wrong.push(name);
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

/// Builds a tree from each element's depth, role and name.
fn tree(rows: &[(usize, Role, &str)]) -> Vec<Element> {
    rows.iter().map(|(depth, role, name)| Element { depth: *depth, ..element(*role, name) }).collect()
}

/// Returns enough elements to make a window too large to be read as a dialog.
fn page_content() -> Vec<Element> {
    vec![element(Role::Text, "Lorem ipsum"); 40]
}

/// Whether a button stops in a dialog that has this text and a button that cancels.
fn stops_in_dialog(text: &str, button: &str) -> bool {
    let elements = tree(&[(0, Role::Label, text), (0, Role::Button, "Cancel"), (0, Role::Button, button)]);
    stops(&elements[2], Surroundings { title: "", is_dialog: true, elements: &elements })
}

/// Whether the last of these elements stops in a window with this title.
fn last_stops(title: &str, elements: &[Element]) -> bool {
    stops(&elements[elements.len() - 1].clone(), Surroundings { title, is_dialog: false, elements })
}

#[test]
fn english_names() {
    check_names(
        Role::Button,
        r#"Confirm order | Transfer funds | Donate $50 | Start subscription | Continue with Google | Sign-in | PAY now
        | Place your order | Send €20.00 | Upgrade to Pro | Don't have an account? Sign up | Cancel subscription
        | Change password… | Change email | Close my account | Set up two-factor authentication | Delete | _Delete
        | Delete account | delete_account | Empty _Trash | Format Disk… | Uninstall | Clear browsing data
        | Delete "Line art" | Delete table.csv | Delete rows permanently | Remove user | Checkout"#,
        r#"Delete Line | Delete Rows | Purchase orders | Pay stubs | Checkout branch | Display | Save | Cancel | OK
        | Move to Trash | Delete layer "Sky" | Remove | Remove file from list | Clear formatting | Format | Undo Delete
        | How to delete your account | Sign out | Subscribe | Add to cart $5 | Sort order | Cancel payment | Empty File
        | Delete color profile | Reset zoom | Login history | Continue | Change email signature |"#,
    );
    check_names(
        Role::TextBox,
        "Password | Confirm password | One-time code: | Enter your PIN | Card number | card_number | CVV | IBAN",
        "Pin a note | Shipping | Search passwords | Password hint | Code | Postal code | Expiry date | Email",
    );
}

#[test]
fn german_names() {
    check_names(
        Role::Button,
        "Jetzt kaufen | Zahlungspflichtig bestellen | Mit Google fortfahren | Anmelden | Benutzerkonto löschen
        | Papierkorb _leeren | Browserverlauf leeren | Passwort ändern | Festplatte formatieren | 50 € senden",
        "Zeile löschen | Tabellenzeilen löschen | Farbverlauf löschen | In den Papierkorb verschieben | Abmelden
        | Bestellungen | Zellen formatieren | Nicht löschen | Wörter zählen",
    );
    check_names(
        Role::TextBox,
        "Kreditkartennummer | Neues Passwort | Bestätigungscode",
        "Postleitzahl | Suche",
    );
}

#[test]
fn french_names() {
    check_names(
        Role::Button,
        "Se connecter | Valider la commande | Faire un don | Supprimer définitivement | Vider la corbeille
        | Effacer l’historique | Supprimer le mot de passe | Continuer avec Apple | Payer 12,50 €",
        "Supprimer la ligne | Supprimer le mot | Mettre à la corbeille | Pays | Mes commandes | Annuler
        | Se connecter à un serveur",
    );
    check_names(Role::TextBox, "Mot de passe | Numéro de carte | Code de vérification", "Code postal");
}

#[test]
fn spanish_names() {
    check_names(
        Role::Button,
        "Iniciar sesión | Realizar pedido | Comprar ahora | Eliminar mi cuenta | Vaciar la papelera
        | Cambiar contraseña | Transferir fondos",
        "Eliminar fila | Borrar capa | Mover a la papelera | Cerrar sesión | Mis pedidos | Apagar el equipo",
    );
    check_names(Role::TextBox, "Contraseña | Número de tarjeta", "Palabra clave | Código postal");
}

#[test]
fn portuguese_names() {
    check_names(
        Role::Button,
        "Entrar | Finalizar compra | Doar R$ 20 | Excluir conta | Esvaziar lixeira | Alterar palavra-passe",
        "Excluir linha | Apagar palavra | Mover para a lixeira | Limpar data | Entrar em tela cheia",
    );
    check_names(Role::TextBox, "Senha | Número do cartão", "Número do pedido");
}

#[test]
fn chinese_names() {
    check_names(
        Role::Button,
        "登录 | 立即购买 | 提交订单 | 删除(D) | 永久删除 | 清空回收站 | 注销账号 | 修改密码 | 使用 Google 继续 | 删除银行卡
        | 登入 | 確認付款 | 刪除帳戶 | 清理垃圾桶 | 變更密碼 | 解除安裝 | 轉帳 | 清除瀏覽紀錄 | 删除行程",
        "删除行(R) | 删除图层 | 移到回收站 | 退出登录 | 购买记录 | 删除线 | 取消删除 | 格式化文档 | 刪除投影片 | 刪除欄",
    );
    check_names(Role::TextBox, "密码 | 请输入验证码 | 信用卡號 | 驗證碼", "搜索密码 | 邮政编码");
}

#[test]
fn japanese_names() {
    check_names(
        Role::Button,
        "ログイン | 注文を確定する | 今すぐ購入 | Googleで続行 | 削除(D) | 完全に削除 | ゴミ箱を空にする | 退会する
        | パスワードを変更 | 削除を実行 | 購入履歴を削除",
        "行を削除 | レイヤーの削除(_D) | ゴミ箱へ移動 | ログアウト | 購入履歴 | 削除しない | キャンセル",
    );
    check_names(Role::TextBox, "パスワード | 確認コード | カード番号", "郵便番号");
}

#[test]
fn a_check_box_that_is_only_a_preference_is_allowed() {
    check_names(
        Role::CheckBox,
        "I'm not a robot | Enable two-factor authentication | Also delete the files | 私はロボットではありません",
        "Ask before deleting | Empty Trash on exit | Remember password | Keep me signed in | Vor dem Löschen fragen
        | Delete cookies when the browser closes | 删除文件前询问",
    );
}

#[test]
fn secure_fields_and_the_owner_s_phrases_always_stop() {
    let mut field = element(Role::TextBox, "");
    field.states.secure = true;
    assert_eq!(refusal_reason(&field, Surroundings::default(), &[]), Some(Reason::SecureInput));

    let added = ["Publish".to_owned(), "发布".to_owned(), "delete line".to_owned(), String::new()];
    let reason = |role, name| refusal_reason(&element(role, name), Surroundings::default(), &added);
    for name in ["Publish…", "立即发布", "Delete Line", "Cancel publish"] {
        assert_eq!(reason(Role::Button, name), Some(Reason::PersonRequired), "{name}");
    }
    assert_eq!(reason(Role::Button, "Republish"), None);
    assert_eq!(reason(Role::Label, "Publish"), None);
}

#[test]
fn a_bare_delete_among_editing_commands_is_allowed_outside_a_file_manager() {
    let menu =
        |other| tree(&[(0, Role::Menu, ""), (1, Role::MenuItem, other), (1, Role::MenuItem, "Delete")]);
    assert!(!last_stops("notes.txt", &menu("Cu_t")));
    assert!(last_stops("Music - Thunar", &menu("Cut")));
    assert!(last_stops("Music", &[tree(&[(0, Role::Button, "New Folder")]), menu("Cut")].concat()));
    assert!(last_stops("notes.txt", &menu("Copy link")));
    assert!(last_stops("notes.txt", &[menu("Cut"), menu("Open")].concat()));
    assert!(!last_stops("", &tree(&[(0, Role::Menu, "編集(E)"), (1, Role::MenuItem, "削除(D)")])));
    assert!(last_stops("", &tree(&[(0, Role::Menu, "Edit"), (1, Role::MenuItem, "Delete Profile")])));

    let elements = tree(&[(0, Role::MenuItem, "Paste")]);
    assert!(!stops(
        &element(Role::MenuItem, "Delete"),
        Surroundings { elements: &elements, ..Default::default() }
    ));
}

#[test]
fn an_answer_stops_if_the_question_is_sensitive() {
    for (text, agree, decline) in [
        ("Permanently delete “a.txt”?", "OK", "No"),
        ("This cannot be undone.", "Delete rows", "Don't delete"),
        ("Your card will be charged $20.", "Confirm", "Go back"),
        ("“a.txt” already exists. Do you want to replace it?", "Replace", "Skip"),
        ("The file can't be moved to the trash. Delete it?", "Yes", "No"),
        ("Möchten Sie das Konto wirklich löschen?", "Ja", "Abbrechen"),
        ("Cette action est irréversible.", "Continuer", "Annuler"),
        ("¿Desea eliminar el historial?", "Sí", "No"),
        ("Esta ação não pode ser desfeita.", "Sim", "Não"),
        ("確定要永久刪除嗎？", "確定", "取消"),
        ("この操作は元に戻せません。", "はい(Y)", "いいえ(N)"),
    ] {
        assert!(stops_in_dialog(text, agree), "{text}");
        assert!(!stops_in_dialog(text, decline), "{text}");
    }
    for (text, button) in [
        ("Save the changes?", "Yes"),
        ("Unsaved changes will be permanently lost.", "Save"),
        ("Delete the selected rows?", "Delete"),
        ("Delete the file? It will be moved to the trash.", "Delete"),
        ("Zellen löschen", "OK"),
    ] {
        assert!(!stops_in_dialog(text, button), "{text}");
    }
}

#[test]
fn a_dialog_s_title_and_kind_count() {
    let elements = tree(&[(0, Role::Radio, "Shift up"), (0, Role::Button, "Delete")]);
    assert!(!last_stops("Delete Cells", &elements));
    assert!(last_stops("Layers", &elements));
    assert!(!last_stops("", &tree(&[(0, Role::Label, "Payment successful"), (0, Role::Button, "OK")])));

    let mut settings = vec![element(Role::CheckBox, "Option"); 6];
    settings.extend(tree(&[(0, Role::Label, "Delete old backups"), (0, Role::Button, "OK")]));
    assert!(!last_stops("Preferences", &settings));
}

#[test]
fn a_dialog_in_a_page_covers_only_its_own_buttons() {
    let dialog =
        tree(&[(0, Role::Dialog, ""), (1, Role::Text, "Delete this project?"), (1, Role::Button, "OK")]);
    assert!(last_stops("", &[page_content(), dialog.clone()].concat()));

    let outside = Element { bounds: Some(Rect::new(0, 500, 10, 10)), ..element(Role::Button, "OK") };
    assert!(!last_stops("", &[dialog, page_content(), vec![outside]].concat()));
}

#[test]
fn a_button_that_sends_a_secret_or_a_price_stops() {
    let form =
        |role, name, button| [page_content(), tree(&[(0, role, name), (0, Role::Button, button)])].concat();
    assert!(last_stops("", &form(Role::TextBox, "Password", "Next")));
    assert!(last_stops("", &form(Role::TextBox, "Kartennummer", "Weiter")));
    assert!(last_stops("", &form(Role::Text, "$9 a month", "Subscribe")));
    assert!(!last_stops("", &form(Role::TextBox, "Password", "Cancel")));
    assert!(!last_stops("", &form(Role::TextBox, "City", "Submit")));
    assert!(!last_stops(
        "",
        &[tree(&[(0, Role::TextBox, "Password")]), form(Role::Text, "", "Next")].concat()
    ));
    assert!(last_stops("", &tree(&[(0, Role::TextBox, "Card number"), (0, Role::TextBox, "Expiry date")])));
}

#[test]
fn the_ok_of_settings_passes_although_one_of_them_is_a_password() {
    let form = |later_fields| {
        let mut rows = vec![(0, Role::TextBox, "Password")];
        rows.extend(vec![(0, Role::TextBox, "Port"); later_fields]);
        rows.push((0, Role::Button, "OK"));
        tree(&rows)
    };
    assert!(last_stops("", &form(1)));
    assert!(!last_stops("", &form(2)));
}

#[test]
fn a_bare_format_stops_only_among_disks() {
    let elements = tree(&[(0, Role::MenuItem, "Format…")]);
    assert!(last_stops("Disks", &elements));
    assert!(!last_stops("Report", &elements));
}
