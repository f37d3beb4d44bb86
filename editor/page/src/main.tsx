import "@xyflow/react/dist/base.css";
import "./styles/base.css";
import "./styles/frame.css";
import "./styles/forms.css";
import "./styles/canvas.css";
import "./styles/card.css";
import "./styles/debug.css";
import { createRoot } from "react-dom/client";
import { listenToKeyboard } from "./actions/keyboard";
import { App } from "./App";
import { watchSessions } from "./debug/session";
import { attempt } from "./ui/notices";
import { start } from "./workspace/start";

createRoot(document.getElementById("root") as HTMLElement).render(<App />);
listenToKeyboard();
attempt(start);
watchSessions();
