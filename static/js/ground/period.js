// A form with ground/period.html in it is sent when a choice changes, unless dates are still to be typed.
for (const form of document.querySelectorAll("form:has([name=dates])")) {
  const { period, dates } = form.elements;
  form.addEventListener("change", ({ target }) => {
    dates.hidden = dates.disabled = Boolean(period.value);
    if (!dates.contains(target) && (period.value || target !== period)) form.submit();
  });
}
