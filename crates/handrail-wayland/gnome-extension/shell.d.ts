// The Shell's own libraries are left untyped, because their types differ between the versions that are supported.

declare module "gi://*" {
  const library: any;
  export default library;
}
declare module "resource:///org/gnome/shell/extensions/extension.js" {
  export class Extension {
    metadata: Record<string, string>;
  }
}
declare module "resource:///org/gnome/shell/ui/main.js";

declare const global: any;
declare const imports: any;

/** An object of the Shell's, such as a window, an actor or an event. */
type ShellObject = any;
type Point = { x: number; y: number };
type Rect = { x: number; y: number; width: number; height: number };
