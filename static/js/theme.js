// Runs before the first paint. The admin site reads the same key, so one choice serves both.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "auto";
