PRINTED = {"REDD": 1, "UK-DALE": 1, "ablation": 1}
