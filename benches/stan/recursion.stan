data { vector[200] y; }
parameters { vector<lower=0, upper=1>[3] a; }
model {
  vector[200] variances;
  variances[1] = a[1];
  for (t in 2:200) {
    variances[t] = a[1] + a[2] * square(y[t - 1]) + a[3] * variances[t - 1];
  }
  a ~ beta(2, 2);
  y ~ normal(0, sqrt(variances));
}
