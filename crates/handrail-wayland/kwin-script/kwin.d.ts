// What KWin gives a script. It is left untyped, because it differs between KWin 5 and 6.

declare const workspace: any;
declare function callDBus(service: string, path: string, interfaceName: string, method: string, ...rest: unknown[]): void;
/** The bus name of the Handrail process that loaded the script, which writes it in front of the script's text. */
declare const HANDRAIL: string;
/** The id of Handrail's process. */
declare const HANDRAIL_PID: number;
