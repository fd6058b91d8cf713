import { signIn } from "../api.js";
import { Problem, submitting } from "../parts/basics.js";
import { html } from "../ui.js";

export const SignInPage = ({ reason }) => html`
  <main class="sign-in">
    <form class="card" onSubmit=${submitting(({ token }) => signIn(token.trim().replace(/.*#token=/, "")))}>
      <h1 class="brand"><img src="mark.svg" alt="" />yoriai <span lang="ja">寄合</span></h1>
      <p class="muted">
        Open the link that <code>yoriai serve</code> printed when it first started, or make a token
        with <code>yoriai tokens create read</code>.
      </p>
      ${reason && html`<${Problem} error=${{ message: reason }} />`}
      <label>Token <input name="token" type="password" required autofocus autocomplete="off" /></label>
      <button class="primary">Sign in</button>
    </form>
  </main>`;
