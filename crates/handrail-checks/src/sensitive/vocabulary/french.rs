//! French.

use super::{Term, Vocabulary};

/// The phrases of each term.
#[rustfmt::skip]
pub(super) const VOCABULARY: Vocabulary = &[
    (Term::Action, "
        se/me connecter, connectez-vous, ^connexion$, connexion avec/via, s-identifier, identifiez-vous,
        s-authentifier, authentifier, ouvrir session, s-inscrire, m-inscrire, inscrivez-vous, ^inscription$,
        ^continuer en tant que, créer/ouvrir/fermer/clôturer/désactiver/résilier/suspendre nouveau/ compte,
        envoyer/renvoyer/recevoir/vérifier code, autoriser accès, révoquer,
        payer, payez, acheter, achetez, ^commander, précommander, et commander,
        passer/valider/confirmer/finaliser/terminer commande/achat/paiement/réservation/virement/don/panier,
        procéder/passer au paiement, passer caisse,
        effectuer/faire/envoyer/exécuter paiement/virement/don/achat, je fais don, je donne/commande/paie,
        envoyer/transférer/virer/retirer/déposer/ajouter argent/fonds, régler facture/commande,
        réserver/louer maintenant, souscrire, enchérir,
        démarrer/commencer/activer/confirmer/renouveler/résilier/annuler/changer abonnement/essai/forfait,
        ajouter carte bancaire/crédit,
        modifier/changer adresse/ e-mail/email/courriel, modifier/changer adresse électronique/mail,
        modifier/changer numéro téléphone,
        désinstaller, paramètres/réglages/réinitialisation/configuration/valeurs usine,
        suppression complète, vous connecter/identifier, vérifier/vérifiez compte, utiliser clé accès,
        oublier site
    "),
    (Term::Challenge, "pas robot, je suis humain, êtes humain"),
    (Term::SensitiveSetting, "
        deux facteurs/étapes, double authentification/facteur, renouvellement automatique
    "),
    (Term::Secret, "
        mot passe, phrase secrète/passe,
        code secret/confidentiel/pin/vérification/sécurité/confirmation/validation/authentification/récupération/accès/reçu/sms/unique/banque,
        code usage unique, code 0 chiffres, numéro carte/compte, carte bancaire/crédit,
        titulaire carte/compte, nom sur carte, cryptogramme, rib
    "),
    (Term::SecretDetail, "expire, ^ saisir/saisissez/entrez code"),
    (Term::Change, "
        modifier, changer, réinitialiser, définir, créer, ajouter, oublié, oublier, configurer, activer,
        désactiver, enregistrer, mettre jour, générer, changement, modification
    "),
    (Term::Credential, "
        mot passe, phrase secrète, code pin/secret, clé accès/sécurité, moyen/mode paiement,
        coordonnées bancaires, phrase passe
    "),
    (Term::ContinueWith, "^ continuer/poursuivre avec/via"),
    (Term::Provider, "téléphone"),
    (Term::Spend, "
        envoyer, transférer, virer, confirmer, valider, donner, réserver, louer, régler, abonner,
        abonnez-vous, ^passer, recharger, renouveler, soutenir, retirer
    "),
    (Term::PaidPlan, "par mois, payant, payante"),
    (Term::Delete, "
        supprimer, supprimez, ^ supprime/efface, effacer, effacez, détruire, purger, ^formater$,
        confirmer suppression, sera/seront/être supprimé*/effacé*, supprimera, effacera
    "),
    (Term::Remove, "
        retirer, enlever, vider, videz, nettoyer, oublier, suppression, supprimé, supprimés, supprimée,
        supprimées, effacés, effacées, perdu, perdus, perdue, perdues
    "),
    (Term::Format, "formater, formatage, initialiser, partitionner"),
    (Term::Reset, "réinitialiser, réinitialisation"),
    (Term::Discard, "^ abandonner/remplacer/écraser, sans enregistrer, ^ne pas enregistrer"),
    (Term::Device, "
        disque, disques, lecteur, volume, partition, usb, carte sd/mémoire, périphérique, appareil,
        téléphone, pc, ordinateur
    "),
    (Term::Lasting, "
        compte, comptes, profil, profils, utilisateur, historique, fichier, fichiers, dossier, dossiers,
        répertoire, disque, disques, partition, appareil, corbeille, sauvegarde, sauvegardes, base données,
        dépôt, projet, cookies, mots passe, identifiants, données navigation/personnelles/sites,
        toutes données, certificat, certificats, empreintes, agenda, calendrier, carnet adresses, paquet,
        paquets, application, programme, extension, carte bancaire, pourriels
    "),
    (Term::Data, "données, cache, conversation, discussion, messages"),
    (Term::Undoable, "
        ligne, lignes, rangée, colonne, colonnes, cellule, cellules, mot, mots, caractère, caractères,
        phrase, paragraphe, texte, sélection, calque, calques, diapo, diapos, diapositive, diapositives,
        page, pages, feuille, tableau, graphique, forme, objet, objets, cadre, nœud, nœuds, noeud, point,
        points, ancre, ancres, segment, chemin, tracé, masque, canal, guide, guides, repère, repères,
        marqueur, marqueurs, clip, piste, zone, plage, commentaire, commentaires, annotation, surlignage,
        en-tête, saut, section, champ, contenu, formatage, format, style, lien, hyperlien, image, dessin,
        couleur, profil couleur/colorimétrique, effet, transition, animation, filtre, filtres, recherche,
        saisie, étiquette, signet, marque-page, onglet, espaces, retrait, doublons, pixels, arrière-plan,
        bordure, formule, pièce jointe, raccourci, raccourcis, rangées, couleurs, fond, coloration,
        transformation, indicateurs, signature, pièces jointes, filigrane, légende, date
    "),
    (Term::Kept, "dans/vers corbeille, mettre corbeille, retirer/enlever liste/favoris/panier"),
    (Term::Permanently, "
        définitivement, définitive, définitif, irrémédiablement, permanente, pour toujours, immédiatement,
        complètement, et disque
    "),
    (Term::NoUndo, "
        irréversible, pas être annulé*/récupéré*/restauré*, impossible annuler, pas annuler/récupérer,
        irrécupérable*
    "),
    (Term::Subject, "
        paiement, achat, virement, débité, débitée, facturé, montant total, abonnement,
        saisissez/entrez mot passe, code vérification, désinstallé, écraser, écrasera, existe déjà,
        désinstallés
    "),
    (Term::Outcome, "été, succès, réussi, échec, échoué, erreur, impossible, ne peut, merci, existe déjà"),
    (Term::Agree, "
        ^ oui/confirmer/continuer/poursuivre/valider/accepter/autoriser/soumettre/appliquer/terminer,
        ^suivant$, ^étape suivante, ^accord$, ^j-accepte, ^je comprends/confirme, quand même$
    "),
    (Term::Submit, "
        ^ enregistrer/envoyer/vérifier/connecter/déverrouiller/modifier/ajouter/créer/terminé $,
        ^enregistrer modifications
    "),
    (Term::Decline, "
        ^ annuler/non/refuser/conserver/garder/retour/précédent, ^pas maintenant, ^plus tard,
        ^ne pas/jamais, ^continuer achats/sans, continuer en tant qu invité
    "),
    (Term::Topic, "
        ^ comment/pourquoi/aide/propos/afficher/masquer/voir/rechercher/avertir/copier/rétablir,
        en savoir plus, ^demander confirmation/avant, confirmer avant
    "),
    (Term::Preference, "
        avant, lors, lorsque, quand, après, fermeture, en quittant, automatiquement, toujours, demander,
        confirmer
    "),
    (Term::Search, "^ rechercher/chercher/filtrer"),
    (Term::EditMenu, "édition, éditer, modifier"),
    (Term::Clipboard, "^couper$, ^coller$"),
    (Term::Rename, "^renommer"),
    (Term::FileCommand, "
        ^ nouveau/créer dossier, ^ mettre/déplacer/placer dans/vers/ corbeille$, ^ vider/ corbeille$
    "),
    (Term::FileManager, "
        gestionnaire/explorateur fichiers, fichiers$, dossier personnel, ^téléchargements$
    "),
    (Term::Harmless, "
        en/hors ligne, se connecter au/ serveur/réseau/wi-fi, inscrire newsletter, s-inscrire newsletter,
        éléments/messages supprimés, compte rendu, indice/gestionnaire mot passe, reste payer,
        retirer en toute sécurité
    "),
];
