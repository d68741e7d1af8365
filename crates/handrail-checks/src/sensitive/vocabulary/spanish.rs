//! Spanish.

use super::{Term, Vocabulary};

/// The phrases of each term.
#[rustfmt::skip]
pub(super) const VOCABULARY: Vocabulary = &[
    (Term::Action, "
        iniciar/inicia/inicie sesión, ^inicio sesión$, ^ acceder/accede/entrar/ingresar/ingresa $,
        ^ acceder/entrar/ingresar con/cuenta, identificarse, identifícate, autenticar, autenticarse,
        ^autorizar, registrarse, regístrate, regístrese, registrarme, ^continuar como,
        crear/crea/abrir/cerrar/desactivar/cancelar/suspender nueva/ cuenta, darse/darme/dar baja/alta,
        enviar/reenviar/verificar código, revocar,
        pagar, ^ paga/pague, comprar, ^compra ahora/ya,
        realizar/confirmar/finalizar/tramitar/completar/hacer/enviar/efectuar pedido/compra/pago/transferencia/donación/donativo/reserva,
        proceder/ir/continuar al/con pago, pasar por caja, pedir/reservar/alquilar ahora,
        enviar/transferir/retirar/depositar/ingresar/añadir/agregar dinero/fondos, recargar saldo, donar,
        ^dona, haz donación, pujar, contratar,
        iniciar/empezar/comenzar/activar/confirmar/renovar/cancelar suscripción/membresía,
        iniciar/empezar/comenzar prueba gratis/gratuita, cambiar/mejorar plan,
        añadir/agregar tarjeta crédito/débito,
        cambiar/modificar/actualizar dirección/ correo/email/e-mail, cambiar número teléfono,
        desinstalar, restablecer/restaurar/restablecimiento valores/ajustes/configuración/datos/ fábrica,
        verificar/verifica/verifique cuenta, usar/utilizar clave/llave acceso, olvidar sitio
    "),
    (Term::Challenge, "no soy robot, soy/eres humano"),
    (Term::SensitiveSetting, "dos pasos/factores, doble factor, renovación automática"),
    (Term::Secret, "
        contraseña, ^clave$, clave acceso/secreta/seguridad/dinámica, frase paso/secreta,
        código verificación/seguridad/confirmación/autenticación/recuperación/acceso/pin/sms/único,
        código solo uso, código 0 dígitos, número tarjeta/cuenta, tarjeta crédito/débito,
        titular tarjeta/cuenta, nombre en tarjeta, cuenta bancaria, clabe, cbu, nip
    "),
    (Term::SecretDetail, "
        caducidad, vencimiento, expiración, ^código$, ^ introduce/introduzca/ingresa código
    "),
    (Term::Change, "
        cambiar, cambia, modificar, restablecer, actualizar, establecer, crear, añadir, agregar, olvidé,
        olvidaste, olvidado, olvidar, recuperar, configurar, activar, desactivar, guardar, editar, generar,
        cambio
    "),
    (Term::Credential, "
        contraseña, pin, clave/llave acceso/seguridad, método/forma pago, datos bancarios,
        frase paso/secreta
    "),
    (Term::ContinueWith, "^ continuar/continúa/seguir con"),
    (Term::Provider, "correo, teléfono"),
    (Term::Spend, "
        enviar, transferir, confirmar, reservar, alquilar, pedir, suscribirse, suscribirme, suscríbete,
        recargar, renovar, aportar, retirar, mejorar, ^actualizar, hazte, pásate
    "),
    (Term::PaidPlan, "mensual"),
    (Term::Delete, "
        eliminar, ^ elimina/elimine/borra/borre, eliminarlo, eliminarla, borrar, borrarlo, suprimir,
        destruir, purgar, ^formatear$, confirmar eliminación, eliminará, eliminarán, borrará, borrarán
    "),
    (Term::Remove, "
        quitar, limpiar, vaciar, olvidar, remover, eliminación, eliminado, eliminados, eliminada, borrado,
        perderá, perderán, quitará
    "),
    (Term::Format, "formatear, formateará, dar formato, inicializar, particionar"),
    (Term::Reset, "restablecer"),
    (Term::Discard, "^ descartar/reemplazar/sobrescribir/sobreescribir, sin guardar, ^no guardar"),
    (Term::Device, "
        disco, discos, unidad, volumen, partición, usb, tarjeta sd/memoria, dispositivo, teléfono, pc,
        equipo
    "),
    (Term::Lasting, "
        cuenta, cuentas, perfil, perfiles, usuario, historial, archivo, archivos, fichero, ficheros,
        carpeta, carpetas, directorio, disco, discos, partición, dispositivo, papelera,
        copia/copias seguridad, respaldo, base datos, repositorio, proyecto, cookies, contraseñas,
        credenciales, datos navegación/personales/sitio, todos datos, certificado, certificados, huellas,
        buzón, calendario, libreta, paquete, paquetes, aplicación, programa, extensión, tarjeta crédito,
        spam, histórico, papeleras
    "),
    (Term::Data, "datos, caché, conversación, chat, mensajes"),
    (Term::Undoable, "
        línea, líneas, renglón, fila, filas, columna, columnas, celda, celdas, palabra, palabras, carácter,
        caracteres, frase, párrafo, texto, selección, capa, capas, diapositiva, diapositivas, página,
        páginas, hoja, hojas, tabla, gráfico, forma, objeto, objetos, marco, fotograma, nodo, nodos, punto,
        puntos, ancla, anclas, segmento, ruta, trazo, trazado, máscara, canal, guía, guías, marca, marcas,
        marcador, marcadores, clip, pista, área, intervalo, comentario, comentarios, anotación, resaltado,
        encabezado, salto, sección, campo, contenido, formato, estilo, enlace, hipervínculo, hiperenlace,
        imagen, dibujo, color, perfil color, efecto, transición, animación, filtro, filtros, búsqueda,
        etiqueta, pestaña, espacios, sangría, duplicados, píxeles, fondo, borde, fórmula, adjunto,
        archivo adjunto, atajo, atajos, transformación, indicadores, firma, adjuntos, acceso directo,
        combinaciones teclas, ojos rojos, colores, marca agua
    "),
    (Term::Kept, "
        mover/moverá/moverán/enviar/enviará/enviarán papelera, quitar lista/favoritos/carrito/cesta,
        eliminar barra
    "),
    (Term::Permanently, "
        permanentemente, permanente, definitivamente, definitiva, para siempre, inmediatamente,
        completamente, y disco
    "),
    (Term::NoUndo, "
        no se puede/podrá/pueden/podrán deshacer/recuperar/revertir,
        no puede/podrá/podrás deshacerse/deshacer/recuperar*, irreversible
    "),
    (Term::Subject, "
        pago, compra, transferencia, cobrará, cargará, importe total, total pedido, suscripción, donación,
        introduzca/introduce/ingresa contraseña, código verificación, desinstalará, sobrescribir*,
        sobreescribir*, ya existe
    "),
    (Term::Outcome, "
        se ha/han, ha/han sido, correctamente, éxito, falló, no se pudo/puede, gracias, ya existe
    "),
    (Term::Agree, "
        ^sí$, ^sí quiero/estoy/continuar/confirmar,
        ^ aceptar/acepto/confirmar/continuar/proceder/permitir/aplicar/finalizar/entiendo,
        ^siguiente paso/ $, ^ acuerdo/vale $, todos modos$
    "),
    (Term::Submit, "
        ^ guardar/enviar/verificar/validar/conectar/desbloquear/cambiar/actualizar/añadir/agregar/crear/listo/hecho $,
        ^guardar cambios
    "),
    (Term::Decline, "
        ^ cancelar/rechazar/omitir/conservar/mantener/volver/atrás,
        ^no gracias/eliminar/borrar/quitar/permitir, ^ahora no, ^ seguir/continuar comprando/sin,
        continuar como invitado
    "),
    (Term::Topic, "
        ^ cómo/ayuda/acerca/mostrar/ocultar/ver/buscar/preguntar/avisar/deshacer/rehacer/copiar, ^por qué,
        más información, confirmar/confirmación antes
    "),
    (Term::Preference, "
        antes, al cerrar/salir/eliminar, cuando, después, automáticamente, siempre, preguntar, confirmar,
        recordar
    "),
    (Term::Search, "^ buscar/filtrar"),
    (Term::EditMenu, "editar, edición"),
    (Term::Clipboard, "^cortar$, ^pegar$"),
    (Term::Rename, "^renombrar, ^cambiar nombre"),
    (Term::FileCommand, "
        ^ nueva/crear carpeta, ^carpeta nueva, ^ mover/enviar papelera$, ^ vaciar/ papelera reciclaje/ $
    "),
    (Term::FileManager, "
        gestor/administrador/explorador archivos, archivos$, carpeta personal, ^descargas$
    "),
    (Term::Harmless, "
        en/sin línea, apagar equipo/ordenador/sistema/pantalla/ahora, elementos/mensajes eliminados,
        cuentas/total por/ pagar, cuenta atrás, código postal, apagar modo/wi-fi
    "),
];
