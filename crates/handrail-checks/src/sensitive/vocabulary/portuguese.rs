//! Portuguese, of both Brazil and Portugal.

use super::{Term, Vocabulary};

/// The phrases of each term.
#[rustfmt::skip]
pub(super) const VOCABULARY: Vocabulary = &[
    (Term::Action, "
        ^ entrar/acessar/aceder $, ^ entrar/acessar/entre com/conta, entrar na conta, iniciar/inicie sessão,
        autenticar, ^autorizar, cadastrar-se, cadastre-se, ^ cadastrar/registar $, registrar-se,
        registre-se, registar-se, registe-se, ^continuar como,
        criar/crie/abrir/encerrar/fechar/desativar/desabilitar/cancelar nova/ conta,
        enviar/reenviar/verificar código, revogar,
        pagar, ^pague, comprar, ^compre, encomendar,
        fazer/confirmar/finalizar/concluir/fechar/enviar/efetuar/realizar pedido/compra/pagamento/encomenda/transferência/doação/donativo/reserva/pix,
        ir/continuar/prosseguir para pagamento, reservar/alugar/assinar/assine agora,
        enviar/transferir/sacar/levantar/depositar/adicionar dinheiro/fundos/saldo, doar, ^doe, faça doação,
        dar lance, contratar, iniciar/começar/ativar/renovar/cancelar assinatura/subscrição,
        iniciar/começar teste/avaliação grátis/gratuito/gratuita, mudar/alterar plano, adicionar cartão,
        alterar/mudar/trocar/atualizar endereço/ e-mail/email, alterar número telefone,
        desinstalar, restaurar/redefinir/repor/redefinição padrões/configurações/definições/ fábrica,
        remoção completa, ^ entrar/entre no/na/para, verificar/verifique/confirmar conta,
        usar/utilizar chave acesso, esquecer site
    "),
    (Term::Challenge, "não sou robô, sou/é humano"),
    (Term::SensitiveSetting, "duas etapas, dois fatores/passos, renovação automática"),
    (Term::Secret, "
        senha, palavra-passe, frase secreta,
        código verificação/segurança/confirmação/autenticação/recuperação/acesso, código uso único,
        código 0 dígitos, número do/ cartão/conta, cartão crédito/débito, titular do cartão,
        nome impresso/ no cartão, conta bancária/corrente, chave pix, nib
    "),
    (Term::SecretDetail, "validade, vencimento, ^agência$, ^ digite/insira código"),
    (Term::Change, "
        alterar, mudar, trocar, redefinir, repor, atualizar, definir, criar, adicionar, esqueci, esqueceu,
        esquecer, recuperar, configurar, ativar, desativar, salvar, guardar, editar, gerar, alteração
    "),
    (Term::Credential, "
        senha, palavra-passe, pin, chave acesso/segurança, método/forma pagamento, dados bancários,
        frase secreta
    "),
    (Term::ContinueWith, "^ continuar/continue/prosseguir com"),
    (Term::Provider, "telefone, celular"),
    (Term::Spend, "
        enviar, transferir, confirmar, reservar, alugar, assinar, assine, subscrever, recarregar, renovar,
        contribuir, sacar, fazer upgrade, seja
    "),
    (Term::PaidPlan, "mensal, plano"),
    (Term::Delete, "
        excluir, ^ exclui/exclua/apaga/apague, apagar, eliminar, deletar, destruir, expurgar,
        confirmar exclusão, será/serão excluíd*/apagad*/eliminad*, excluí/eliminá/apagá lo, excluirá,
        apagará, eliminará
    "),
    (Term::Remove, "
        remover, ^remove, limpar, esvaziar, esquecer, exclusão, excluído, excluídos, excluída, apagado,
        apagados, removido, removidos, perdido, perdidos, perdidas, removerá, remoção, ^limpa
    "),
    (Term::Format, "formatar, formatado, inicializar, particionar, ^formata"),
    (Term::Reset, "redefinir, repor"),
    (Term::Discard, "^ descartar/substituir/sobrescrever, sem salvar/guardar, ^não salvar/guardar"),
    (Term::Device, "
        disco, discos, unidade, volume, partição, usb, pendrive, cartão sd/memória, dispositivo, telefone,
        celular, pc, computador
    "),
    (Term::Lasting, "
        conta, contas, perfil, perfis, usuário, utilizador, histórico, arquivo, arquivos, ficheiro,
        ficheiros, pasta, pastas, diretório, disco, discos, partição, dispositivo, lixeira, lixo,
        reciclagem, backup, cópia segurança, banco/base dados, repositório, projeto, cookies, senhas,
        palavras-passe, credenciais, dados navegação/pessoais, todos dados, certificado, certificados,
        digitais, calendário, agenda, catálogo endereços, pacote, pacotes, aplicativo, aplicação, programa,
        extensão, cartão, spam
    "),
    (Term::Data, "dados, cache, conversa, mensagens"),
    (Term::Undoable, "
        linha, linhas, coluna, colunas, célula, células, palavra, palavras, caractere, caracteres, carácter,
        frase, parágrafo, texto, seleção, camada, camadas, slide, slides, diapositivo, diapositivos, página,
        páginas, planilha, folha, tabela, gráfico, forma, objeto, objetos, quadro, moldura, nó$, nós$,
        ponto, pontos, âncora, âncoras, segmento, caminho, vetor, traço, máscara, canal, guia, guias,
        marcador, marcadores, clipe, faixa, área, intervalo, comentário, comentários, anotação, destaque,
        realce, cabeçalho, rodapé, quebra, seção, secção, campo, conteúdo, formatação, estilo, link,
        hiperlink, ligação, hiperligação, imagem, desenho, cor, perfil cor/cores, efeito, transição,
        animação, filtro, filtros, pesquisa, busca, etiqueta, favorito, aba, separador, espaços, recuo,
        duplicados, duplicatas, pixels, fundo, borda, fórmula, anexo, atalho, atalhos, selecção, píxeis,
        cores, anexos, links
    "),
    (Term::Kept, "para lixeira/lixo/reciclagem, remover lista, dos favoritos, do carrinho"),
    (Term::Permanently, "
        permanentemente, permanente, definitivamente, definitiva, para sempre, imediatamente, completamente,
        do disco
    "),
    (Term::NoUndo, "
        não pode/poderá/podem/poderão ser desfeit*/recuperad*/revertid*/anulad*,
        não é/será possível desfazer/recuperar/anular, irreversível
    "),
    (Term::Subject, "
        pagamento, compra, transferência, cobrado, cobrada, debitado, valor total, doação,
        digite/insira senha, código verificação, desinstalado, sobrescrever, sobrescrito, já existe,
        substituí-lo
    "),
    (Term::Outcome, "
        foi, foram, sucesso, falha, falhou, erro, não pode, não é possível, obrigado, já existe, impossível
    "),
    (Term::Agree, "
        ^sim$, ^sim quero/tenho/continuar/confirmar,
        ^ aceitar/aceito/concordo/confirmar/continuar/prosseguir/permitir/aplicar/concluir/submeter/avançar,
        ^ próximo/próxima/seguinte $, mesmo assim$
    "),
    (Term::Submit, "
        ^ salvar/guardar/enviar/verificar/validar/conectar/ligar/desbloquear/alterar/atualizar/adicionar/criar/concluído $,
        ^ salvar/guardar alterações
    "),
    (Term::Decline, "
        ^ cancelar/recusar/pular/manter/voltar, ^não$,
        ^não obrigado/excluir/apagar/eliminar/remover/permitir, ^agora não,
        ^continuar comprando/comprar/sem, continuar como convidado/visitante
    "),
    (Term::Topic, "
        ^ como/ajuda/sobre/mostrar/exibir/ocultar/ver/pesquisar/procurar/perguntar/avisar/desfazer/refazer/copiar,
        saiba/saber mais, confirmar/confirmação antes
    "),
    (Term::Preference, "
        antes, ao, quando, após, depois, automaticamente, sempre, perguntar, confirmar, lembrar
    "),
    (Term::Search, "^ pesquisar/procurar/buscar/filtrar"),
    (Term::EditMenu, "editar"),
    (Term::Clipboard, "^ recortar/cortar $, ^colar$"),
    (Term::Rename, "^renomear, ^mudar nome"),
    (Term::FileCommand, "
        ^ nova/criar pasta, ^ mover/enviar para lixeira/lixo/reciclagem $,
        ^ esvaziar/ lixeira/lixo/reciclagem $
    "),
    (Term::FileManager, "
        gerenciador/gestor/explorador arquivos/ficheiros, arquivos$, ficheiros$, pasta pessoal
    "),
    (Term::Harmless, "
        itens excluídos, contas pagar, assinatura digital, dica senha,
        entrar na/no reunião/sala/chamada/modo/grupo/canal/tela
    "),
];
