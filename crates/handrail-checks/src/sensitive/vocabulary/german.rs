//! German. The head of a compound comes last, so most nouns match as the end of a word.

use super::{Term, Vocabulary};

/// The phrases of each term.
#[rustfmt::skip]
pub(super) const VOCABULARY: Vocabulary = &[
    (Term::Action, "
        anmelden, einloggen, ^anmeldung$, zur anmeldung, melden sie sich, registrieren, ^registrierung$,
        authentifizieren, autorisieren, ^ weiter/fortfahren als,
        *konto/account erstellen/anlegen/eröffnen/schließen/deaktivieren/kündigen/auflösen/sperren,
        code senden/anfordern/bestätigen, code erneut senden, identität bestätigen,
        zugriff gewähren/widerrufen/entziehen,
        kaufen$, ^kaufen, jetzt kaufen, sofortkauf, bezahlen, bestellen, vorbestellen, zahlungspflichtig,
        kostenpflichtig abonnieren/buchen/abschließen, zur kasse/zahlung, ^kasse$,
        *bestellung/kauf/zahlung/buchung/überweisung/spende/auftrag/gebot abschicken/absenden/abschließen/bestätigen/aufgeben/ausführen/freigeben/senden/abgeben/tätigen,
        jetzt/verbindlich buchen/mieten/leihen/zahlen, überweisen, geld senden/abheben/einzahlen/auszahlen,
        guthaben aufladen, spenden$, ^spenden,
        *abo/*abonnement/*mitgliedschaft/testphase/testzeitraum/vertrag/tarif starten/abschließen/kündigen/verlängern/beenden/wechseln/beginnen,
        *kreditkarte/bankkonto hinzufügen,
        mail/mail-adresse/mailadresse/benutzername/benutzernamen/telefonnummer/handynummer ändern/aktualisieren,
        deinstallieren, werkseinstellungen, werkszustand, schreddern, vollständigen entfernen, legitimieren,
        melde dich, registriere dich, *konto verifizieren/bestätigen, passkey verwenden, anmeldung mit,
        website vergessen
    "),
    (Term::Challenge, "kein roboter, ich bin mensch, sie mensch sind"),
    (Term::SensitiveSetting, "
        zwei/2 faktor, zweifaktor*, zweistufige*, in zwei schritten, automatische verlängerung
    "),
    (Term::Secret, "
        *passwort, *kennwort, passphrase, geheimzahl, ^tan$, tan eingeben, *sicherheitscode,
        bestätigungscode, verifizierungscode, einmalcode, authentifizierungscode, wiederherstellungscode,
        zugangscode, anmeldecode, prüfcode, stelliger/stelligen code, pin eingeben, sms/photo/push tan,
        *kartennummer, *prüfnummer, prüfziffer, *karteninhaber, kreditkarte, kontonummer, kontoinhaber,
        bankleitzahl, blz
    "),
    (Term::SecretDetail, "ablaufdatum, gültig bis, ^code eingeben"),
    (Term::Change, "
        ändern, zurücksetzen, aktualisieren, festlegen, setzen, einrichten, hinzufügen, erstellen,
        vergessen, bearbeiten, speichern, aktivieren, deaktivieren, generieren
    "),
    (Term::Credential, "
        *passwort, *kennwort, passphrase, pin, passkey, sicherheitsschlüssel, zahlungsmethode, zahlungsart,
        zahlungsmittel, zahlungsdaten, bankverbindung
    "),
    (Term::ContinueWith, "weiter/fortfahren mit, fortfahren$, fortsetzen$, zahlen$"),
    (Term::Provider, "telefonnummer"),
    (Term::Spend, "
        senden, bestätigen, buchen, mieten, leihen, bieten, abonnieren, upgraden, upgrade, aufladen,
        verlängern, freischalten, unterstützen, zahlen, kaufen, einzahlen, abheben
    "),
    (Term::PaidPlan, "pro monat/jahr"),
    (Term::Delete, "löschen, loeschen, lösche, löscht, vernichten, ^formatieren$, gelöscht werden"),
    (Term::Remove, "
        entfernen, leeren, bereinigen, säubern, gelöscht, entfernt, löschung, verloren, vergessen, geleert
    "),
    (Term::Format, "formatieren, formatiert, initialisieren, partitionieren"),
    (Term::Reset, "zurücksetzen, zurückgesetzt"),
    (Term::Discard, "verwerfen, ersetzen, überschreiben, ohne zu/ speichern, ^nicht speichern"),
    (Term::Device, "
        *festplatte, *laufwerk, *laufwerke, *datenträger, partition, usb, speicherkarte, sd-karte, gerät,
        telefon, pc, computer, dateisystem, medium
    "),
    (Term::Lasting, "
        *konto, *konten, account, *profil, *profile, benutzer, *verlauf, chronik, historie, *datei,
        *dateien, *ordner, *verzeichnis, *festplatte, *laufwerk, *datenträger, partition, gerät, papierkorb,
        *sicherung, *sicherungen, backup, *datenbank, repository, projekt, cookies, *passwörter,
        zugangsdaten, browserdaten, benutzerdaten, website-daten, alle daten, *zertifikat, *zertifikate,
        fingerabdrücke, postfach, kalender, adressbuch, paket, pakete, anwendung, app, programm,
        erweiterung, kreditkarte, spam, journal
    "),
    (Term::Data, "*daten, cache, zwischenspeicher, unterhaltung, chat, nachrichten"),
    (Term::Undoable, "
        *zeile, *zeilen, zeilenende, zeilenanfang, *spalte, *spalten, *zelle, *zellen, wort, wörter,
        wortende, wortanfang, *zeichen, satz, absatz, *text, *auswahl, markierung, markierungen, *ebene,
        *ebenen, *folie, *folien, seite, seiten, *blatt, *tabelle, diagramm, form, objekt, rahmen, knoten,
        *punkt, *punkte, anker, segment, pfad, *maske, *kanal, *linie, *linien, clip, *spur, bereich,
        kommentar, kommentare, anmerkung, hervorhebung, fußnote, *umbruch, abschnitt, *feld, inhalt,
        inhalte, *formatierung, format, stil, link, hyperlink, verknüpfung, bild, grafik, zeichnung, farbe,
        farbverlauf, farbprofil, effekt, übergang, animation, *filter, suche, eingabe, schlagwort, tab,
        einzug, duplikate, pixel, hintergrund, formel, anhang, tastenkombination, tastenkombinationen,
        anlage, anlagen, lesezeichen, unterschrift, *markierung, *formatierungen, wasserzeichen, haltepunkt,
        schlüsselbild, ankers
    "),
    (Term::Kept, "
        in papierkorb, aus/von liste/seitenleiste/symbolleiste/favoriten/warenkorb/wiedergabeliste
    "),
    (Term::Permanently, "
        endgültig, dauerhaft, unwiderruflich, unwiederbringlich, permanent, für immer, sofort, vollständig,
        aus papierkorb, von festplatte/datenträger
    "),
    (Term::NoUndo, "nicht mehr/ rückgängig, nicht mehr/ wiederhergestellt/wiederherstellbar, unumkehrbar"),
    (Term::Subject, "
        zahlung, kauf, bestellung, überweisung, abgebucht, belastet, gesamtbetrag, abonnement, spende,
        passwort eingeben, bestätigungscode, deinstalliert, überschreiben, überschrieben, existiert bereits
    "),
    (Term::Outcome, "
        wurde, wurden, erfolgreich, fehlgeschlagen, fehler, konnte, kann nicht, nicht in, vielen dank,
        existiert bereits
    "),
    (Term::Agree, "
        ^ ja/weiter/fortfahren/fortsetzen/bestätigen/akzeptieren/zustimmen/erlauben/zulassen/absenden/abschicken/anwenden/übernehmen/fertigstellen/einverstanden/trotzdem,
        bestätigen$, fortfahren$
    "),
    (Term::Submit, "
        speichern$,
        ^ fertig/senden/prüfen/überprüfen/verifizieren/verbinden/entsperren/ändern/hinzufügen/erstellen $
    "),
    (Term::Decline, "
        abbrechen$, ^ nein/ablehnen/überspringen, ^zurück, behalten$, nicht löschen/entfernen/jetzt $,
        ^jetzt nicht, ^weiter einkaufen, als gast, ^weiter ohne
    "),
    (Term::Topic, "
        ^ wie/warum/was/hilfe/rückgängig, mehr erfahren, anzeigen$, ansehen$, ausblenden$, rückgängig$,
        rückgängig machen$, nachfragen$, fragen$, warnen$, suchen$, kopieren$, wiederholen$
    "),
    (Term::Preference, "
        vor, beim, bevor, wenn, nach, automatisch, immer, merken, nachfragen, fragen, bestätigen
    "),
    (Term::Search, "suchen, durchsuchen, ^suche"),
    (Term::EditMenu, "bearbeiten"),
    (Term::Clipboard, "^ausschneiden$, ^einfügen$"),
    (Term::Rename, "umbenennen"),
    (Term::FileCommand, "
        ^neuer ordner, ordner erstellen/anlegen, ^in papierkorb verschieben/ $, ^papierkorb leeren/ $,
        ^dieser pc
    "),
    (Term::FileManager, "dateimanager, dateiverwaltung, dateien$, persönlicher ordner, ^dokumente$"),
    (Term::Harmless, "
        gelöschte elemente, automatisch anmelden,
        ganze/gerade/ungerade/negative/positive/große/nur/als/von/und zahlen, newsletter anmelden,
        datensatz, passwort hinweis/manager, sicher entfernen
    "),
];
