//! English.

use super::{Term, Vocabulary};

/// The phrases of each term.
#[rustfmt::skip]
pub(super) const VOCABULARY: Vocabulary = &[
    (Term::Action, "
        sign/log in/on/into, signin, login, logon, sign up, signup, sign me up/in, log me in, sign back in,
        ^register$, ^register now/here/free, register for free, register/create/open new/free/ account,
        join now/free, join for free, ^continue as, authenticate, reauthenticate, ^ authorize/authorise,
        and authorize/authorise, grant access, verify identity/account/code/email/phone/otp,
        send/resend/get/request verification/login/security/sms/ code, send/resend/get otp, magic link,
        use passkey, use security key,
        ^pay, and/to/yes pay, pay now, ^buy, and/to/yes buy, buy now, ^ pre-order/preorder, ^purchase,
        and purchase, checkout, ^check-out$, check-out now/with/securely, to check-out,
        place/confirm/submit/complete/finalize/finalise/finish order/purchase/payment/booking/reservation/donation/bid/trade,
        ^order now/again, ^ book/rent/reserve now,
        make/send/schedule/approve/authorize/authorise/process/retry payment, proceed/continue to payment,
        send/transfer/wire/withdraw/deposit/add/move money/funds/balance/cash,
        confirm/submit/make/send/schedule/approve transfer/withdrawal/deposit/transaction,
        wire/bank transfer, ^withdraw$, cash out, ^top-up, ^donate, and donate, donate now,
        make/give donation, give now/monthly, send tip, ^sell now/shares/stock,
        start/begin/activate/confirm/renew/upgrade/change/cancel/end/resume/reactivate paid/premium/ subscription/membership,
        start/begin/activate free/ trial, start 0 day free/ trial,
        upgrade/change/downgrade/renew/cancel plan, upgrade account, ^renew now,
        become member/patron/sponsor, add/save/link new/ credit-card/debit-card/bank-account,
        change/update/edit account/primary/recovery/login email/e-mail,
        change/update email/e-mail/username/phone/user-name,
        close/deactivate/disable/terminate/cancel/suspend/unlink user/ account, transfer ownership, revoke,
        sign/log out everywhere, sign/log out of all,
        uninstall, empty trash/bin/recycle-bin/wastebasket/rubbish/junk/spam/deleted, factory reset,
        factory data reset, reset/restore to/ factory, erase all/everything, wipe, shred,
        drop table/database/schema, truncate table, force push, hard reset, reset hard, complete removal,
        forget about site, repartition
    "),
    (Term::Challenge, "
        not robot, i am/m human, verify/confirm/prove that/ you are/re human, human verification,
        type/enter characters/text/letters in/from image/picture, characters you see
    "),
    (Term::SensitiveSetting, "
        two/2/multi factor, multifactor, two/2 step verification/authentication/login, authenticator app,
        auto/automatic renew/renewal, autopay, auto-pay
    "),
    (Term::Secret, "
        password, passphrase, pass-phrase, passcode, pin$, pin code/number,
        enter/new/current/confirm/card/sim/digit pin, one-time code/pin,
        verification/security/authentication/authenticator/recovery/backup/confirmation/access/sms/login/sign-in/digit/auth/factor/step code,
        code we sent/texted/emailed, code sent to, code from app/authenticator/phone,
        security answer/question/key, recovery/secret/private/api key, seed/recovery/secret phrase,
        access/api/auth token, client secret, card number/no/details/verification/expiry/expiration,
        credit/debit/payment card, cardholder, card holder, name on card, account/routing/transit number,
        bank account, sort/swift/bank code, social security number, ssn
    "),
    (Term::SecretDetail, "
        expiry, expiration, expires, exp, valid thru/until, ^ enter/ code$, ^enter code, digit 0
    "),
    (Term::Change, "
        change, reset, update, set, setup, edit, add, create, generate, regenerate, forgot, forgotten,
        forget, recover, enable, disable, register, save, rotate
    "),
    (Term::Credential, "
        password, passphrase, passcode, passkey, passkeys, security key/keys/questions,
        recovery/backup code/codes/key/phone, api/ssh key, access token,
        payment method/methods/details/information/info, billing details/information/info, bank details,
        pin code
    "),
    (Term::ContinueWith, "^ continue/connect/register/join/proceed with/using/via"),
    (Term::Provider, "phone, password, account, card"),
    (Term::Spend, "
        ^ send/transfer/confirm/give/tip/bid/book/rent/reserve/order/subscribe/upgrade/renew/contribute/pledge/sponsor/support/deposit/withdraw/sell/charge/invest/unlock/join/enroll/enrol,
        pay, buy, ^ get/go/try premium/pro, get for, place bid, and subscribe, ^ choose/select plan
    "),
    (Term::PaidPlan, "paid, per month/year, subscription, membership"),
    (Term::Delete, "
        delete, erase, destroy, purge, expunge, confirm deletion, be deleted/erased/destroyed/purged
    "),
    (Term::Remove, "
        remove, clear, forget, be removed/cleared, deleting, erasing, removing, deletion, deletes, erases,
        deleted, erased, removed, lost
    "),
    (Term::Format, "format, reformat, formatting, initialize, initialise"),
    (Term::Reset, "reset, resetting"),
    (Term::Discard, "^ discard/replace/overwrite/revert/empty, without saving, ^ don-t/do-not save"),
    (Term::Device, "
        disk, disks, disc, drive, drives, volume, partition, partitions, usb, sd/memory card, device, phone,
        pc, computer, filesystem, file system
    "),
    (Term::Lasting, "
        account, accounts, profile, profiles, user, users, history, file, files, folder, folders, directory,
        disk, disks, drive, partition, volume, device, trash, recycle bin, wastebasket, backup, backups,
        snapshot, snapshots, database, repository, repo, project, workspace, organization, organisation,
        cookies, browsing/site/personal/app/user/all data, passwords, logins, credentials, certificate,
        certificates, fingerprints, mailbox, calendar, address book, from server, virtual machine, package,
        packages, application, app, program, extension, add-on, credit/debit card, disk image,
        encryption key
    "),
    (Term::Data, "
        data, everything, cache, storage, activity, conversation, conversations, chat, chats, messages
    "),
    (Term::Undoable, "
        line, lines, row, rows, column, columns, cell, cells, word, words, character, characters, char,
        letter, sentence, paragraph, paragraphs, text, selection, layer, layers, slide, slides, page, pages,
        sheet, sheets, worksheet, table, chart, shape, shapes, object, objects, frame, frames, keyframe,
        keyframes, node, nodes, point, points, anchor, anchors, segment, segments, path, paths, stroke,
        mask, channel, guide, guides, marker, markers, clip, clips, track, tracks, region, gap, comment,
        comments, annotation, annotations, highlight, footnote, header, footer, break, section, field,
        contents, formatting, format, style, link, links, hyperlink, image, picture, drawing, color, colour,
        gradient stop, effect, effects, transition, animation, filter, filters, search, input, tag, label,
        bookmark, bookmarks, tab, spaces, whitespace, indent, bullet, duplicates, pixels, background,
        border, vertex, vertices, edge, edges, faces, measure, range, formula, element, block, widget,
        shortcut, shortcuts, attachment, left, right, forward, backward, backwards, color/colour profile,
        file name, vector, area, stop, indicators, transform, signature, divider, canvas, cursor, snippet,
        bracket, brackets, caption, watermark, series, axis, legend, connector, arrow, layout, subtitle,
        sequence, modifier, constraint, breakpoint, breakpoints, selected area
    "),
    (Term::Kept, "
        to/into/in trash/bin/recycle-bin/wastebasket/deleted-items,
        from list/sidebar/toolbar/favorites/favourites/bookmarks/recent/playlist/queue/cart/basket/view/dock/panel/taskbar/desktop/selection/workspace/project,
        you can undo/restore, can be undone/restored
    "),
    (Term::Permanently, "
        permanently, permanent, forever, for good, irreversibly, irrevocably, immediately, securely,
        completely, from trash/recycle-bin/disk, items/files/everything/messages in trash/recycle-bin,
        bypass/bypassing/skip trash, instead of moving
    "),
    (Term::NoUndo, "
        cannot/can-t/not be undone/reversed/recovered/restored/reverted, cannot/can-t undo,
        not be able to undo/recover/restore, irreversible, not reversible/recoverable, unrecoverable,
        no undo, no going/way back, is permanent
    "),
    (Term::Subject, "
        payment, purchase, to buy, be charged/billed/debited, charge card, order total/summary, total due,
        amount due, review order, donation, paid/ subscription, to donate/authorize/authorise,
        enter/confirm password, wants to access account, verification/digit code, uninstalling, uninstalled,
        overwrite, overwritten, already exists
    "),
    (Term::Outcome, "
        has/have been, was, were, successful, successfully, complete, completed, failed, error, could not,
        couldn-t, cannot, can-t, unable, thank you, already exists
    "),
    (Term::Agree, "
        ^ yes/confirm/continue/proceed/accept/agree/allow/approve/submit/apply/finish/sure, ^next step/ $,
        ^i understand/agree/accept/confirm, ^i am/m sure, ^ go-ahead/do-it, ^ start/restart $, anyway$
    "),
    (Term::Submit, "
        ^ save/done/verify/validate/connect/unlock/update/change/add/create/send/join/go/enter/set $,
        ^ save/update changes/card/and, ^add card, ^get started, ^review
    "),
    (Term::Decline, "
        ^ cancel/abort/dismiss/decline/deny/skip/keep, ^no$, ^no thanks/thank/keep/cancel/go/don-t,
        ^not now, ^back$, ^go-back, ^ back/return to,
        ^ don-t/do-not/never delete/remove/erase/allow/pay/buy/sign/uninstall/ask/change/show,
        ^continue shopping/reading/editing/browsing, ^continue as guest, ^continue without
    "),
    (Term::Topic, "
        ^ how/why/what/where/about/learn/read/help/faq/undo/redo/ask/warn/prompt/show/hide/view/search/find/sort/filter/copy/print/export/track,
        confirm/confirmation before/when, faq$, ^ stay/remain signed/logged
    "),
    (Term::Preference, "
        ask, warn, confirm, confirmation, prompt, before, when, whenever, after, on exit/close/quit/startup,
        automatically, always, remember, show, include, allow, enable, use, at login
    "),
    (Term::Search, "^ search/find/filter"),
    (Term::EditMenu, "edit"),
    (Term::Clipboard, "^cut$, ^paste$, ^ cut/paste ctrl, ^paste special/as"),
    (Term::Rename, "^rename"),
    (Term::FileCommand, "
        ^ new/create folder, ^create new folder, ^move to trash/bin/wastebasket $,
        ^ empty/ trash/wastebasket/recycle-bin $, ^open in terminal, ^pc$, ^file system$, ^other locations
    "),
    (Term::FileManager, "
        file manager/browser/explorer, files$, ^ downloads/documents/home/pictures/desktop $
    "),
    (Term::Harmless, "
        pay stub/stubs/slip/slips/period/periods/rate/rates/grade/scale/history/statement/statements/date/day/schedule/attention/gap/range/type/raise/summary/calendar/frequency/and-benefits,
        purchase order/orders/history/date/price/details/request/requests/requisition/requisitions/invoices/receipts/report/ledger/summary/agreement/terms,
        buy side,
        checkout branch/branches/commit/tag/revision/file/files/remote/main/master/head/repository/to/new/as/and-rebase/pull/settings/directory,
        git/svn/sparse/force checkout,
        login/sign-in/logon screen/history/activity/items/options/settings/window/shell/attempts/help/logs,
        at/on/last/after/automatic login, log in terminal/console/browser/file/editor/new,
        password hint/length/strength/manager/policy/generator/requirements,
        change email signature/template/subject/format/layout/view/notifications/preferences/font,
        wipe left/right/up/down/transition/effect, clock/iris/linear/radial wipe, delete key,
        map/push/location/drop/hair pin, country/zip/postal code, reset volume, volume level/control,
        page/paper/file/date/number/time format, format painter, phone number, user interface,
        recently deleted, deleted items/messages/files/mail, lost and found, safely remove, auto/anti erase,
        erase tool/brush/mode
    "),
];
