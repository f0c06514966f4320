import { follow } from "./live.js";
import { handleForms } from "./forms.js";
import { handleBoard } from "./board.js";

handleForms();
if (document.getElementById("columns")) handleBoard();
follow();

// On a phone, the menu is wider than the screen.
const current = document.querySelector(".top [aria-current]");
current.parentNode.scrollLeft = current.offsetLeft - innerWidth / 2;
